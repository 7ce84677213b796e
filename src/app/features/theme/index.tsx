import { Moon, Sun } from 'lucide-react';
import * as v from 'valibot';
import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { StorageItem } from '../../storage/storage-item';
import { useDisplay } from '../../ui/display-store';
import { IconButton } from '../../ui/icon-button';
import type { ThemeName } from '../../ui/theme';

const storedTheme = new StorageItem('pitwall.theme.v1', v.picklist(['dark', 'light']));

export function readStoredTheme(): ThemeName | undefined {
  return storedTheme.read();
}

function ThemeButton() {
  const display = useDisplay();
  const isDark = useStore(display, (state) => state.theme === 'dark');
  const label = isDark ? 'Light theme' : 'Dark theme';
  const toggleTheme = () => display.setState({ theme: isDark ? 'light' : 'dark' });
  useCommands([{ id: 'theme', label, group: 'View', keys: ['t'], run: toggleTheme }]);
  return <IconButton icon={isDark ? Sun : Moon} label={label} shortcut="T" onClick={toggleTheme} />;
}

export const themeFeature = defineFeature({
  id: 'theme',
  slots: { toolbarEnd: ThemeButton },
  start({ display }) {
    display.subscribe(({ theme }, previous) => {
      if (theme !== previous.theme) storedTheme.write(theme);
    });
  },
});
