import { Monitor, Moon, Sun } from "lucide-react";
import { useLayoutEffect } from "react";

import { Button } from "../ui/Button";
import { useRemembered } from "../ui/remembered";

const themes = {
  system: { label: "System theme", icon: Monitor, scheme: "", next: "light" },
  light: { label: "Light theme", icon: Sun, scheme: "light", next: "dark" },
  dark: { label: "Dark theme", icon: Moon, scheme: "dark", next: "system" },
};

export function ThemeButton({ className }: { className?: string }) {
  const [name, setName] = useRemembered("theme", "system");
  const theme = name === "light" || name === "dark" ? themes[name] : themes.system;
  useLayoutEffect(() => {
    document.documentElement.style.colorScheme = theme.scheme;
  }, [theme]);
  return (
    <Button variant="quiet" icon={theme.icon} className={className} onClick={() => setName(theme.next)}>
      <span>{theme.label}</span>
    </Button>
  );
}
