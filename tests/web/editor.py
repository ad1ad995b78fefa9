"""The editor's screen, as its tests use it."""

from playwright.sync_api import expect


class Editor:
    def __init__(self, visit):
        self.visit, self.page = visit, visit.page
        self.text = self.page.get_by_role("textbox", name="Template text")
        self.problems = self.page.get_by_role("region", name="Problems")
        self.forms = self.page.get_by_role("region", name="Forms")

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def node(self, step):
        return self.page.locator(f'[data-step="{step}"]')

    def edge(self, source, target):
        return self.page.locator(f'[data-edge="{source} {target}"]')

    def add(self, title):
        self.forms.get_by_role("tab", name="Add").click()
        self.forms.get_by_role("option", name=title, exact=True).click()

    def field(self, label):
        return self.forms.get_by_role("textbox", name=label, exact=True)

    def append(self, line, text):
        """To the end of the line that holds `line`."""
        self.text.get_by_text(line).first.click()
        self.page.keyboard.press("End")
        self.page.keyboard.insert_text(text)

    def save_as(self, version):
        self.page.keyboard.press("Control+s")
        self.is_saved_as(version)

    def is_saved_as(self, version):
        expect(self.page.get_by_text(f"Version {version}", exact=True)).to_be_visible()


def source_of(site, template):
    return site.call("GET", f"/templates/{template}")["source"]
