import { MS_US, SECOND_US } from '../../../time/units';
import { getErrorMessage } from '../../../util/errors';
import { LogError } from '../../errors';
import type { LogSignal } from '../../types';

export const MAX_LDX_BYTES = 16 * 2 ** 20;
const TIME_CODE_FLAG = 16_384;
const LAP_CODES = [100, 2];

/**
 * Decodes a 1 Hz beacon channel. At each crossing it has a negative value, then `TIME_CODE_FLAG` plus a signed 14-bit
 * offset in ms from one second before that value, and then a code that says whether it was a lap.
 */
export function decodeBeaconChannel({ carUs, values }: LogSignal): number[] {
  const marksUs: number[] = [];
  let startUs: number | undefined;
  let offsetMs: number | undefined;
  for (const [index, value] of values.entries()) {
    if (value < 0) startUs ??= carUs[index]!;
    else if (value >= TIME_CODE_FLAG) offsetMs ??= startUs === undefined ? undefined : (value << 18) >> 18;
    else {
      if (offsetMs !== undefined && LAP_CODES.includes(value)) marksUs.push(startUs! - SECOND_US + offsetMs * MS_US);
      startUs = offsetMs = undefined;
    }
  }
  return marksUs.sort((a, b) => a - b);
}

type XmlElement = { [name: string]: XmlElement[] };

/** Returns the sorted times of the beacon markers in an `.ldx` file. */
export async function readLdxMarksUs({ name, bytes }: { name: string; bytes: Uint8Array }): Promise<number[]> {
  if (bytes.length > MAX_LDX_BYTES) throw new LogError(`${name} exceeds the limit of ${MAX_LDX_BYTES / 2 ** 20} MiB.`);
  const { XMLParser } = await import('fast-xml-parser');
  const parser = new XMLParser({
    ignoreAttributes: false,
    processEntities: false,
    isArray: (_name, _path, _isLeaf, isAttribute) => !isAttribute,
  });
  let document: XmlElement;
  try {
    document = parser.parse(new TextDecoder().decode(bytes), true);
  } catch (error) {
    throw new LogError(`${name} is not valid XML: ${getErrorMessage(error)}`);
  }
  const getChildren = (elements: XmlElement[], tag: string) => elements.flatMap((element) => element[tag] ?? []);
  const groups = ['LDXFile', 'Layers', 'Layer', 'MarkerBlock', 'MarkerGroup'].reduce(getChildren, [document]);
  const marksUs = getChildren(
    groups.filter((group) => String(group['@_Name']) === 'Beacons'),
    'Marker',
  )
    .filter((marker) => String(marker['@_ClassName']) === 'BCN')
    .map((marker) => Math.round(Number(marker['@_Time'])));
  return [...new Set(marksUs.filter(Number.isSafeInteger))].sort((a, b) => a - b);
}
