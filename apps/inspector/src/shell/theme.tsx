import { type ReactNode, useLayoutEffect } from "react";
import { cell, storedCell } from "../data/cell.ts";

const preference = matchMedia("(prefers-color-scheme: dark)");
const systemIsDark = cell(preference.matches);
preference.addEventListener("change", () => systemIsDark.set(preference.matches));
const chosen = storedCell("localStorage", "runledger-theme");

export function useTheme(): "light" | "dark" {
  const [choice, system] = [chosen.use(), systemIsDark.use()];
  return (choice ? choice === "dark" : system) ? "dark" : "light";
}

export function ThemeSwitch(): ReactNode {
  const theme = useTheme();
  const other = theme === "dark" ? "light" : "dark";
  const name = other === "dark" ? "Dark theme" : "Light theme";
  useLayoutEffect(() => {
    document.documentElement.dataset.theme = theme;
  }, [theme]);
  // Going back to the system's theme follows the system again.
  const toggle = (): void => chosen.set(systemIsDark.get() === (other === "dark") ? "" : other);
  return (
    <button type="button" className="quiet" aria-label={name} onClick={toggle}>
      <span aria-hidden="true">◐ </span>
      <span className="optional">{name}</span>
    </button>
  );
}
