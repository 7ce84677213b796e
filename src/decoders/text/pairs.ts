import { parseFieldText, parseNumber, parseRecordTime } from '../scalars';
import { isUnit, parseHeading } from './heading';

/** One line's fields by name. It has no prototype, so any name is safe. */
export type LineFields = Record<string, unknown>;

export interface ParsedLine {
  fields: LineFields;
  /** The units that the line or its header states, by field name. */
  units?: ReadonlyMap<string, string>;
}

/** A name and its separator. A name starts with a letter, so the colons of a time of day are not separators. */
const LABEL_PATTERN = /^>?([\p{L}_][^:=]{0,255})[:=]\s*/u;
/** Most pairs are this plain, and are much faster without the other patterns. */
const PLAIN_PAIR_PATTERN = /^([a-z_][\w.]{0,255})[:=] ?(-?\d+(?:\.\d+)?)$/i;
const NUMBER_WITH_UNIT_PATTERN = /^([+-]?\d+(?:\.\d+)?)(\D.{0,15})$/;

/** Parses `rpm:3000,gear:2`, `rpm=3000 gear=2` or `Oil temp: 92.5 C`. Returns undefined for any other line. */
export function parsePairs(line: string): ParsedLine | undefined {
  // These occur in the remains of a damaged JSON line.
  if (/["{}]/.test(line)) return undefined;
  const fields: LineFields = Object.create(null);
  const units = new Map<string, string>();
  let pairCount = 0;
  for (const segment of line.split(/[,;\t|]/)) {
    let remaining = segment.trim();
    const plainPair = PLAIN_PAIR_PATTERN.exec(remaining);
    if (plainPair && !(plainPair[1]! in fields)) {
      fields[plainPair[1]!] = plainPair[2];
      pairCount++;
      continue;
    }
    while (remaining !== '') {
      const label = LABEL_PATTERN.exec(remaining);
      if (!label) return undefined;
      const heading = parseHeading(label[1]!);
      const [valuePart, token = '', nextWord] = /^(\S*)\s*(?=([^\s:=]+)(?:\s+(?![\s:=])|$)|)/.exec(
        remaining.slice(label[0].length),
      )!;
      remaining = remaining.slice(label[0].length + valuePart.length);
      const isValue = parseFieldText(token) !== undefined || parseRecordTime(token, undefined) !== undefined;
      const [, value = token, attachedUnit] = (isValue ? undefined : NUMBER_WITH_UNIT_PATTERN.exec(token)) ?? [];
      if (token === '' || (!isValue && !isUnit(attachedUnit ?? ''))) return undefined;
      const hasUnitWord = nextWord !== undefined && parseNumber(token) !== undefined && isUnit(nextWord);
      if (hasUnitWord) remaining = remaining.slice(nextWord.length).trimStart();
      const unit = hasUnitWord ? nextWord : (attachedUnit ?? heading.unit);
      // A repeated name means that a line ending was lost, and two lines were joined.
      if (heading.name in fields) return undefined;
      fields[heading.name] = value;
      if (unit) units.set(heading.name, unit);
      pairCount++;
    }
  }
  return pairCount > 0 ? { fields, units } : undefined;
}
