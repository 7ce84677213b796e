/** The units that can be converted, for expressions and for display. */

/**
 * For each quantity, the size of each unit in the first, and its spellings, of which the first is its symbol. A
 * temperature also has an offset. Saved analysis results depend on the exact numbers, which `convert` has in its key.
 */
const QUANTITIES: Record<string, [size: number, spellings: string, offset?: number][]> = {
  speed: [
    [1, 'm/s mps m/sec'],
    [0.001, 'mm/s'],
    [0.0254, 'in/s'],
    [1 / 3.6, 'km/h kph kmh kmph km/hr'],
    [0.44704, 'mph mi/h'],
    [1852 / 3600, 'kn knots'],
  ],
  length: [
    [1, 'm'],
    [0.001, 'mm'],
    [0.01, 'cm'],
    [1000, 'km'],
    [0.0254, 'in inch inches'],
    [0.3048, 'ft feet'],
    [1609.344, 'mi miles'],
  ],
  temperature: [
    [1, '°C C degC Celsius'],
    [1, 'K', -273.15],
    [5 / 9, '°F F degF Fahrenheit', -160 / 9],
  ],
  'temperature difference': [
    [1, 'Δ°C deltaC delta°C'],
    [1, 'ΔK deltaK'],
    [5 / 9, 'Δ°F deltaF delta°F'],
  ],
  pressure: [
    [1, 'Pa'],
    [100, 'mbar hPa'],
    [1000, 'kPa'],
    [1e6, 'MPa'],
    [1e5, 'bar'],
    [6894.757293168, 'psi'],
  ],
  acceleration: [
    [1, 'm/s² m/s^2 m/s/s'],
    [9.80665, 'g'],
  ],
  angle: [
    [1, 'rad'],
    [Math.PI / 180, '° deg degree degrees'],
  ],
  'rate of rotation': [
    [1, 'rad/s'],
    [Math.PI / 180, '°/s deg/s'],
    [Math.PI / 30, 'rpm 1/min'],
  ],
  power: [
    [1, 'W'],
    [1000, 'kW'],
    [745.69987158227, 'hp bhp'],
    [735.49875, 'PS'],
  ],
  energy: [
    [1, 'J'],
    [1000, 'kJ'],
    [1e6, 'MJ'],
    [3600, 'Wh'],
    [3.6e6, 'kWh'],
  ],
  torque: [
    [1, 'Nm N·m N.m'],
    [1.3558179483314, 'lbf·ft lb-ft lbft ft-lb ftlb ft.lbf'],
  ],
  force: [
    [1, 'N'],
    [1000, 'kN'],
    [4.4482216152605, 'lbf'],
  ],
  'spring rate': [
    [1, 'N/mm'],
    [4.4482216152605 / 25.4, 'lb/in lbs/in lbf/in'],
  ],
  mass: [
    [1, 'kg'],
    [0.45359237, 'lb lbs'],
  ],
  volume: [
    [1, 'L litre litres liter liters'],
    [0.001, 'mL'],
    [3.785411784, 'USgal'],
  ],
};

export interface Unit {
  symbol: string;
  quantity: string;
  /** A value in this unit is `value * size + offset` in the quantity's base unit. */
  size: number;
  offset: number;
}

/** A converted value is `value * factor + offset`. `factor` is positive, so the order of values is unchanged. */
export interface UnitConversion {
  factor: number;
  offset: number;
}

/** Removes spaces, and replaces lookalikes such as `º`, `℃` and `²`. */
const normalizeSpelling = (spelling: string) =>
  spelling.replace(/[º˚]/, '°').replace('∆', 'Δ').normalize('NFKC').replace(/\s/g, '');

const UNITS = Object.entries(QUANTITIES).flatMap(([quantity, units]) =>
  units.map(([size, spellings, offset = 0]) => ({
    unit: { symbol: spellings.split(' ')[0]!, quantity, size, offset },
    spellings: spellings.split(' ').map(normalizeSpelling),
  })),
);

/** Case matters only where it changes the unit: `kN` is not `kn`, and `mPa` is not `MPa`. */
export function findUnit(name: string): Unit | undefined {
  const text = normalizeSpelling(name);
  const differsOnlyInCase = (spelling: string) =>
    spelling.toLowerCase() === text.toLowerCase() && (spelling[0] !== 'M' || text[0] === 'M');
  return (
    UNITS.find(({ spellings }) => spellings.includes(text)) ??
    UNITS.find(({ spellings }) => spellings.some(differsOnlyInCase))
  )?.unit;
}

export function getConversion(from: Unit, to: Unit): UnitConversion {
  return { factor: from.size / to.size, offset: (from.offset - to.offset) / to.size };
}

export function convertValue(conversion: UnitConversion | undefined, value: number): number {
  return conversion ? value * conversion.factor + conversion.offset : value;
}

/** Returns the units to which `unit` can be converted, including itself. */
export function listCompatibleUnits({ quantity }: Unit): Unit[] {
  return UNITS.flatMap(({ unit }) => (unit.quantity === quantity ? unit : []));
}

/**
 * Returns the last of `displayUnits` that measures the same as `sourceUnit`, unless that is `sourceUnit` itself. A
 * temperature unit also applies to differences of temperatures.
 */
export function findDisplayUnit(
  sourceUnit: string,
  displayUnits: readonly string[] = [],
): { symbol: string; conversion: UnitConversion } | undefined {
  const from = displayUnits.length > 0 ? findUnit(sourceUnit) : undefined;
  const candidates = from ? displayUnits.flatMap((name) => [findUnit(name), findUnit(`Δ${name}`)]) : [];
  const to = candidates.findLast((unit) => unit?.quantity === from?.quantity);
  return from && to && to !== from ? { symbol: to.symbol, conversion: getConversion(from, to) } : undefined;
}
