import type { LineFields } from './pairs';

export interface InfluxLine {
  /** The measurement, and then the tag values in the order of their keys. */
  nameParts: string[];
  /** The line's fields, with its time as `timestamp`. */
  fields: LineFields;
}

const KEY = String.raw`(?:[^\s,=\\]|\\.)+`;
const MEASUREMENT_PATTERN = /^(?:[^\s,=:\\]|\\.)+/;
const TAG_PATTERN = new RegExp(`,(${KEY})=(${KEY})`, 'y');
const FIELD_PATTERN = new RegExp(String.raw`[ ,](${KEY})=(?:"((?:[^"\\]|\\.)*)"|([^\s,"]+))`, 'y');

const removeEscapes = (text: string): string => text.replace(/\\([\s,="\\])/g, '$1');

function parseUnquotedField(text: string): string {
  if (/^[tf]$/i.test(text)) return text.toLowerCase() === 't' ? '1' : '0';
  return /^-?\d+[iu]$/.test(text) ? text.slice(0, -1) : text;
}

/** Parses InfluxDB line protocol: `measurement[,tag=value] field=value[,field=value] [time]`. */
export function parseInfluxLine(line: string): InfluxLine | undefined {
  const measurement = MEASUREMENT_PATTERN.exec(line)?.[0];
  if (measurement === undefined) return undefined;
  let offset = measurement.length;
  const readNext = (pattern: RegExp, separator: string): RegExpExecArray | null => {
    pattern.lastIndex = offset;
    const match = line[offset] === separator ? pattern.exec(line) : null;
    offset += match?.[0].length ?? 0;
    return match;
  };
  const tags: [key: string, value: string][] = [];
  for (let tag = readNext(TAG_PATTERN, ','); tag; tag = readNext(TAG_PATTERN, ',')) tags.push([tag[1]!, tag[2]!]);
  const fieldsOffset = offset;
  const fields: LineFields = Object.create(null);
  for (let field = readNext(FIELD_PATTERN, ' '); field; field = readNext(FIELD_PATTERN, ',')) {
    const [, key, quoted, unquoted] = field;
    fields[removeEscapes(key!)] = quoted === undefined ? parseUnquotedField(unquoted!) : removeEscapes(quoted);
  }
  const time = line.slice(offset);
  if (offset === fieldsOffset || !/^(?: +-?\d+)?$/.test(time)) return undefined;
  if (time !== '') fields.timestamp = time;
  tags.sort(([a], [b]) => (a < b ? -1 : 1));
  return { nameParts: [measurement, ...tags.map(([, value]) => value)].map(removeEscapes), fields };
}
