import type { ValueRange } from '../../../series/extremes';
import { clamp } from '../../../util/clamp';
import { mixColours, PALETTES, type Palette } from '../../ui/theme';

const STEP_COUNT = 32;
/** The fraction of the panel's background that is mixed into the colours of filled areas. */
const AREA_FADE_FRACTION = 0.55;

export type ColourScale = readonly string[];
const lineScaleCache = new WeakMap<Palette, ColourScale>();

/**
 * Returns colours for low to high values. Lightness increases monotonically. Red and amber are omitted, since they
 * indicate limits.
 */
export function getLineColourScale(palette: Palette): ColourScale {
  if (!lineScaleCache.has(palette)) {
    const fadeColour = (colour: string, fraction: number) => mixColours(colour, palette.panel, fraction);
    const stops =
      palette === PALETTES.dark
        ? [fadeColour(palette.indigo, 0.5), fadeColour(palette.blue, 0.25), palette.teal, palette.green, palette.lime]
        : [
            palette.indigo,
            palette.blue,
            fadeColour(palette.cyan, 0.1),
            fadeColour(palette.green, 0.35),
            fadeColour(palette.lime, 0.5),
          ];
    const interpolateColour = (position: number) => {
      const stopIndex = Math.min(Math.floor(position), stops.length - 2);
      return mixColours(stops[stopIndex]!, stops[stopIndex + 1]!, position - stopIndex);
    };
    lineScaleCache.set(
      palette,
      Array.from({ length: STEP_COUNT }, (_, step) =>
        interpolateColour((step / (STEP_COUNT - 1)) * (stops.length - 1)),
      ),
    );
  }
  return lineScaleCache.get(palette)!;
}

/** Returns a faded version of the line scale for filled cells, so that a cell that exceeds a limit stands out. */
export function getAreaColourScale(palette: Palette): ColourScale {
  return getLineColourScale(palette).map((colour) => mixColours(colour, palette.panel, AREA_FADE_FRACTION));
}

/** Returns the position of `value` in a range, clamped to [0, 1]. */
export function toRangeFraction({ min, max }: ValueRange, value: number): number {
  return clamp((value - min) / (max - min), 0, 1);
}

export function getScaleColour(scale: ColourScale, range: ValueRange, value: number): string {
  return scale[Math.round(toRangeFraction(range, value) * (STEP_COUNT - 1))]!;
}
