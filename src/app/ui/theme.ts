import { TRACE_COLOURS } from '../../team/trace-colours';

export { TRACE_COLOURS };
export type TraceColour = (typeof TRACE_COLOURS)[number];

const DARK_PALETTE = {
  page: '#0a0c10',
  panel: '#11141a',
  raised: '#1a1f28',
  line: '#272d39',
  grid: '#212733',
  text: '#e8ecf2',
  muted: '#9aa5b5',
  stale: '#838d9c',
  accent: '#5cb3ff',
  good: '#4cd38a',
  warning: '#ffb224',
  alarm: '#ff6166',
  best: '#c792ff',
  blue: '#4da3ff',
  green: '#43d17c',
  pink: '#ff8fd0',
  cyan: '#4fe0f0',
  lime: '#cbe84f',
  silver: '#d5dbe5',
  teal: '#22b3a0',
  sand: '#cdb891',
  indigo: '#8f9dff',
};

/** Every UI colour, as `#rrggbb`. Canvas code reads it directly, and style sheets use `var(--name)`. */
export type Palette = typeof DARK_PALETTE;

const LIGHT_PALETTE: Palette = {
  page: '#dfe3e9',
  panel: '#ffffff',
  raised: '#eef1f5',
  line: '#b4bcc8',
  grid: '#e1e5eb',
  text: '#05070a',
  muted: '#3d4756',
  stale: '#5c6573',
  accent: '#0050c8',
  good: '#006b30',
  warning: '#8f5000',
  alarm: '#bf0010',
  best: '#7420c9',
  blue: '#0057e0',
  green: '#00802e',
  pink: '#cc1488',
  cyan: '#007f9e',
  lime: '#667a00',
  silver: '#1c222b',
  teal: '#005c52',
  sand: '#7a6338',
  indigo: '#27309e',
};

export const PALETTES = { dark: DARK_PALETTE, light: LIGHT_PALETTE };
export type ThemeName = keyof typeof PALETTES;

export function applyTheme(theme: ThemeName): void {
  const root = document.documentElement;
  for (const [name, colour] of Object.entries(PALETTES[theme])) root.style.setProperty(`--${name}`, colour);
  root.style.colorScheme = theme;
  root.dataset.theme = theme;
  document.querySelector('meta[name=theme-color]')?.setAttribute('content', PALETTES[theme].panel);
}

export function parseRgb(colour: string): [red: number, green: number, blue: number] {
  const rgb = Number.parseInt(colour.slice(1), 16);
  return [rgb >> 16, (rgb >> 8) & 255, rgb & 255];
}

/** Interpolates linearly between two `#rrggbb` colours: `fraction` 0 gives `from`, and 1 gives `to`. */
export function mixColours(from: string, to: string, fraction: number): string {
  const target = parseRgb(to);
  const mixed = parseRgb(from).map((channel, index) => Math.round(channel + (target[index]! - channel) * fraction));
  return `#${mixed.map((channel) => channel.toString(16).padStart(2, '0')).join('')}`;
}
