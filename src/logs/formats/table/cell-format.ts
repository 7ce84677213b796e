import { type Heading, isUnit } from '../../../decoders/text/heading';

const BRACKETED = /^\(([.,]?\d[^()]*)\)$/;
const SUFFIXED = /^[(+−-]?[\d.,][\d.,\s'’]{0,30}([^\d\s.,'’()][^()]{0,23})\)?$/;
const COORDINATE = /^([NSEW]?)\s*(\d+(?:[.,]\d+)?)\s*[°º]?\s*([NSEW]?)$/i;

/** A spreadsheet's number format in one column: a unit suffix, or brackets for negative numbers. */
export class CellFormat {
  hasSeenUnit = false;
  hasSeenBrackets = false;

  constructor(
    /** The only unit that may follow a number. A cell with a different suffix is not read as a number. */
    readonly unit = '',
    private readonly bracketsNegate = false,
    /**
     * Whether `unit` comes from the cells and not the heading. The cells might then be names, such as `5V` and `12V`.
     */
    readonly isUnitInferred = false,
  ) {}

  /** Removes the format from a trimmed cell: `(1.5 m)` gives `-1.5`. */
  strip(text: string): string {
    const inside = this.bracketsNegate ? BRACKETED.exec(text)?.[1] : undefined;
    const signed = inside === undefined ? text : `-${inside}`;
    const number = this.unit && signed.endsWith(this.unit) ? signed.slice(0, -this.unit.length).trimEnd() : '';
    return /\d$/.test(number) ? number : signed;
  }

  /** Call it for each cell that was read as a number, so that diagnostics mention only the formats that were used. */
  recordUsage(text: string): void {
    this.hasSeenBrackets ||= text.startsWith('(');
    this.hasSeenUnit ||= this.findUnit(text) !== '';
  }

  findUnit(cell: string): string {
    const text = this.unit && cell.trimEnd();
    return text.endsWith(this.unit) || text.endsWith(`${this.unit})`) ? this.unit : '';
  }
}

export const isCoordinateName = (name: string): boolean =>
  /(?<![a-z])(?:lat|latitude|lon|long|lng|longitude)(?![a-z])/i.test(name);

/** A latitude or longitude whose sign is a letter, as in `34.9021 S` or `W 56.1622°`. */
class CoordinateFormat extends CellFormat {
  override strip(text: string): string {
    const [, before, number, after] = COORDINATE.exec(text) ?? [];
    if (!number || Boolean(before) === Boolean(after)) return text;
    return /[SW]/i.test(before || after!) ? `-${number}` : number;
  }
}

/** The letter in `34.9021 S` or `56.1622° W` is a sign, not a unit. */
function isHemisphere(suffix: string, name: string, cell: string): boolean {
  if (!/^[°º]?\s*[NSEW]$/i.test(suffix)) return false;
  return /^[°º]/.test(suffix) || /lat|lon|lng/i.test(name) || (/[NSEW]/.test(suffix) && /[.,]\d{4}/.test(cell));
}

/**
 * Infers a column's format from its first `cells`. If `heading` has no unit, a suffix counts as one only if every
 * number has it: the `k` of `1.2k` beside `950` does not. Brackets mean a negative number only if no cell has a minus
 * sign.
 */
export function inferCellFormat(cells: readonly string[], heading: Heading): CellFormat {
  const hasHemisphere = (cell: string) => COORDINATE.test(cell) && /[NSEW]/i.test(cell);
  if (isCoordinateName(heading.name) && cells.some(hasHemisphere)) return new CoordinateFormat();
  const getSuffix = (cell: string) => SUFFIXED.exec(cell)?.[1] ?? '';
  const numbers = cells.filter((cell) => /^[(+−-]?[.,]?\d/.test(cell));
  const firstSuffix = getSuffix(numbers[0] ?? '');
  const isShared =
    isUnit(firstSuffix) &&
    !numbers.some((cell) => isHemisphere(firstSuffix, heading.name, cell)) &&
    numbers.length > cells.length / 2 &&
    numbers.every((cell) => getSuffix(cell) === firstSuffix);
  // A unit such as `1/min` or `10 ms` could consume digits of the number before it, and `-` could consume its sign.
  const unit = heading.unit || (isShared ? firstSuffix : '');
  return new CellFormat(
    /^[\d.,−-]/.test(unit) ? '' : unit,
    !numbers.some((cell) => /^[−-]/.test(cell)),
    isShared && !heading.unit,
  );
}
