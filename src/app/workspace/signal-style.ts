import type { VehicleDescription } from '../../protocol/catalogue';
import { compilePatterns, findWildcardMatches } from '../../protocol/glob';
import { type DisplayUnit, resolveDisplayUnit } from './display-units';
import type { StyleRule } from './schema';

export type SignalStyle = Omit<StyleRule, 'pattern'> &
  DisplayUnit & { label: string /** Whether a value of a minute or more reads `1:23.45`. */; isLapTime?: boolean };

/** Appends what the wildcards of `pattern` match in `name`, so that one rule gives each of its signals its own label. */
export function qualifyLabel(label: string, pattern: string, name: string): string {
  const parts = findWildcardMatches(pattern, name).map((part) => part.replace(/^[\s_./]+|[\s_./]+$/g, ''));
  return [label, ...parts].filter(Boolean).join(' ');
}

/** Returns a signal's style. The layout's style rules override the publisher's description of the signal. */
export type StyleResolver = (vehicle: string, name: string) => SignalStyle;

export function createStyleResolver(
  rules: readonly StyleRule[],
  descriptions: ReadonlyMap<string, VehicleDescription>,
): StyleResolver {
  const matchers = rules.map(({ pattern, ...style }) => ({
    pattern,
    matches: compilePatterns([pattern]),
    style: Object.fromEntries(Object.entries(style).filter(([, value]) => value !== undefined)),
  }));
  const descriptionsByVehicle = new Map(
    [...descriptions].map(([id, { signals }]) => [id, new Map(signals?.map((signal) => [signal.name, signal]))]),
  );
  const cache = new Map<string, SignalStyle>();
  return (vehicle, name) => {
    const key = JSON.stringify([vehicle, name]);
    if (!cache.has(key)) {
      const { unit = '', states } = descriptionsByVehicle.get(vehicle)?.get(name) ?? {};
      const style: SignalStyle = { label: name, unit, states };
      for (const { pattern, style: ruleStyle } of matchers.filter(({ matches }) => matches(name))) {
        const { displayUnits = [] } = style;
        Object.assign(style, ruleStyle);
        if ('displayUnits' in ruleStyle) style.displayUnits = [...displayUnits, ...style.displayUnits!];
        if ('label' in ruleStyle) style.label = qualifyLabel(style.label, pattern, name);
      }
      cache.set(key, { ...style, ...resolveDisplayUnit(style.unit, style.displayUnits) });
    }
    return cache.get(key)!;
  };
}
