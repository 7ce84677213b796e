import { useStore } from 'zustand';
import { createStore, type StoreApi } from 'zustand/vanilla';
import { createServiceContext } from './service-context';
import { applyTheme, PALETTES, type Palette, type ThemeName } from './theme';

/** How this window presents the dashboard. None of it is part of the layout. */
export interface DisplayState {
  theme: ThemeName;
  /** True for an unattended screen, which has no editing controls. */
  isKiosk: boolean;
  isSidebarOpen: boolean;
  isDrawerOpen: boolean;
}

export type DisplayStore = StoreApi<DisplayState>;

/** Creates the store, and mirrors `theme` and `isKiosk` on the root element, where style sheets read them. */
export function createDisplayStore(initialState: Pick<DisplayState, 'theme' | 'isKiosk'>): DisplayStore {
  const store = createStore<DisplayState>(() => ({ ...initialState, isSidebarOpen: false, isDrawerOpen: false }));
  const updateRootElement = ({ theme, isKiosk }: DisplayState, previous?: DisplayState) => {
    if (theme !== previous?.theme) applyTheme(theme);
    if (isKiosk !== previous?.isKiosk) document.documentElement.dataset.kiosk = String(isKiosk);
  };
  updateRootElement(store.getState());
  store.subscribe(updateRootElement);
  return store;
}

export const [provideDisplay, useDisplay] = createServiceContext<DisplayStore>('DisplayStore');

export function useIsKiosk(): boolean {
  return useStore(useDisplay(), (state) => state.isKiosk);
}

export function usePalette(): Palette {
  return PALETTES[useStore(useDisplay(), (state) => state.theme)];
}
