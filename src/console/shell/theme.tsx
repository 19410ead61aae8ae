import { Moon, Sun, SunMoon } from 'lucide-preact';
import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { IconButton } from '../ui/button.tsx';

const STORAGE_KEY = 'ottla.theme';
const THEMES = [
  { name: 'system', icon: SunMoon, next: 'light' },
  { name: 'light', icon: Sun, next: 'dark' },
  { name: 'dark', icon: Moon, next: 'system' },
] as const;

const storedTheme = (): (typeof THEMES)[number] =>
  THEMES.find(({ name }) => name === localStorage.getItem(STORAGE_KEY)) ?? THEMES[0];

export function applyTheme(): void {
  document.documentElement.dataset.theme = storedTheme().name;
}

export function ThemeButton(): JSX.Element {
  const [{ name, icon, next }, setTheme] = useState(storedTheme);
  function change(): void {
    localStorage.setItem(STORAGE_KEY, next);
    applyTheme();
    setTheme(storedTheme());
  }
  return <IconButton icon={icon} label={`Theme: ${name}. Change to ${next}`} onClick={change} />;
}
