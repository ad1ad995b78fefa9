from playwright.sync_api import expect


def test_the_printed_link_opens_the_page_once_and_the_token_opens_it_after_that(site, visit):
    first = visit(site.server, site.server.login_url, is_signed_in=False)
    expect(first.page.get_by_role("heading", name="Runs", exact=True)).to_be_visible()
    first.page.goto(site.server.login_url)
    expect(first.page.get_by_role("heading", name="Runs", exact=True)).to_be_visible()

    second = visit(site.server, site.server.login_url, is_signed_in=False)
    second.expect_error("status of 401")
    page = second.page
    expect(page.get_by_text("That link is wrong or has been used.")).to_be_visible()
    for token, refusal in [("wrong", "not the API token"), ("wröng…", "one line of ASCII")]:
        page.get_by_label("API token").fill(token)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(refusal)
    second.audit()
    page.get_by_label("API token").fill(f" {site.server.token} ")
    page.keyboard.press("Enter")
    expect(page.get_by_role("banner")).to_contain_text("workspace")
    second.audit()
