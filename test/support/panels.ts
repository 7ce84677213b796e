import { createPageDriver } from './page-driver';

/** Replaces the layout's panels with `panels`, in a grid of `columns`. Each is `{ kind, signals, settings }`. */
export async function setPanels(page, panels, { styles = [], columns = Math.ceil(Math.sqrt(panels.length)) } = {}) {
  const [w, h] = [columns, Math.ceil(panels.length / columns)].map((count) => Math.floor(24 / count));
  const positionedPanels = panels.map((panel, index) => ({
    id: `${panel.kind}-${index}`,
    title: '',
    vehicles: 'all',
    settings: {},
    x: (index % columns) * w,
    y: Math.floor(index / columns) * h,
    w,
    h,
    ...panel,
  }));
  await createPageDriver(page).setPanels(positionedPanels, styles);
}

export const getPanelByKind = (page, kind) => page.locator(`.panel[data-kind="${kind}"]`);

/** GPS coordinates on a circle of 100 m radius at 60° N, where a degree of longitude is half a degree of latitude. */
export const circuit = {
  latitude: (seconds, lapS = 30) => 60 + (100 / 111_412) * Math.sin((seconds / lapS) * 2 * Math.PI),
  longitude: (seconds, lapS = 30) => 10 + (100 / 55_800) * Math.cos((seconds / lapS) * 2 * Math.PI),
};
