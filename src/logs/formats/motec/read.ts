import { isUnit } from '../../../decoders/text/heading';
import { SECOND_US } from '../../../time/units';
import { formatCount, formatList, quoteText } from '../../diagnostics';
import { LogError } from '../../errors';
import { makeNamesUnique } from '../../headings';
import { setLapMarks } from '../../laps';
import { getLogSpanUs } from '../../log-builder';
import type { LogInput } from '../../log-input';
import type { LogVehicle, ParseDiagnostic, ParsedLog, ReadOptions } from '../../types';
import { decodeBeaconChannel, readLdxMarksUs } from './beacons';
import { type ChannelRecord, LdFile } from './records';

const SAMPLE_GETTERS = {
  integer: { 2: 'getInt16', 4: 'getInt32' },
  7: { 2: 'getFloat16', 4: 'getFloat32' },
  8: { 8: 'getFloat64' },
} as const;
type SampleGetter = 'getInt16' | 'getInt32' | 'getFloat16' | 'getFloat32' | 'getFloat64';
const NO_UNIT = /^(?:\.\.|no|irsdk_.*)$/;
const MAX_DECIMALS = 20;

function findSampleGetter({ numberKind, sampleBytes }: ChannelRecord): SampleGetter | undefined {
  const getters: Record<string, Record<number, SampleGetter> | undefined> = SAMPLE_GETTERS;
  return getters[[0, 3, 5].includes(numberKind) ? 'integer' : numberKind]?.[sampleBytes];
}

/** Returns why a channel cannot be read, as the end of a sentence. */
function findRefusal(channel: ChannelRecord): string | undefined {
  if (channel.sampleCount === 0) return 'with no samples';
  if (!findSampleGetter(channel)) return 'with an unknown type of number';
  if (channel.shift !== 0) return 'with an offset, whose formula MoTeC does not publish. Export them from i2 as CSV';
  const isValid =
    channel.dataOffset !== 0 &&
    channel.rateHz > 0 &&
    channel.multiplier !== 0 &&
    channel.divisor !== 0 &&
    Math.abs(channel.decimals) <= MAX_DECIMALS;
  return isValid ? undefined : 'with a damaged rate or scale';
}

function readValues(view: DataView, channel: ChannelRecord, count: number): Float64Array<ArrayBuffer> {
  const { dataOffset, sampleBytes, multiplier, divisor, decimals } = channel;
  const getSample = view[findSampleGetter(channel)!].bind(view);
  // One division gives the nearest double to a decimal value.
  const numerator = multiplier * 10 ** Math.max(0, -decimals);
  const denominator = divisor * 10 ** Math.max(0, decimals);
  const values = new Float64Array(count);
  for (let index = 0; index < count; index++)
    values[index] = (getSample(dataOffset + index * sampleBytes, true) * numerator) / denominator;
  return values;
}

/** Some exporters leave every unit empty, and write it as the short name. */
function getUnits(channels: readonly ChannelRecord[]): string[] {
  const shortNames = channels.map(({ shortName }) => shortName).filter(Boolean);
  const usesShortNames =
    channels.every(({ unit }) => unit === '') && 2 * shortNames.filter(isUnit).length > shortNames.length;
  return channels.map(({ unit, shortName }) => (usesShortNames ? shortName : unit).replace(NO_UNIT, ''));
}

async function findLaps(vehicle: LogVehicle, { ldxFile }: ReadOptions): Promise<ParseDiagnostic[]> {
  const diagnostics: ParseDiagnostic[] = [];
  const beaconSignal = vehicle.signals.find(({ name }) => /^beacon\b/i.test(name));
  let beacons = beaconSignal && {
    source: `the channel ${quoteText(beaconSignal.name)}`,
    marksUs: decodeBeaconChannel(beaconSignal),
  };
  try {
    const allMarksUs = ldxFile ? await readLdxMarksUs(ldxFile) : [];
    const marksUs = allMarksUs.filter((markUs) => markUs >= 0 && markUs <= getLogSpanUs([vehicle])[1] + SECOND_US);
    if (marksUs.length > 0) beacons = { source: ldxFile!.name, marksUs };
    if (marksUs.length < allMarksUs.length)
      diagnostics.push({
        kind: 'left out',
        text: `${formatCount(allMarksUs.length - marksUs.length, 'lap mark')} of ${ldxFile!.name} after the end of the log.`,
      });
  } catch (error) {
    if (!(error instanceof LogError)) throw error;
    diagnostics.push({ kind: 'left out', text: `The lap marks: ${error.message}` });
  }
  return [...setLapMarks(vehicle, { beacons }), ...diagnostics];
}

/** Reads a MoTeC `.ld` file. Its samples have no timestamps: sample `i` is `i / rate` seconds after the start. */
export async function readMotecLog(input: LogInput): Promise<ParsedLog> {
  const { builder } = input;
  const file = new LdFile(await input.readWholeFile());
  const { channels, isComplete } = file.readChannels();
  const units = getUnits(channels);
  const names = makeNamesUnique(
    channels.map(({ name }, index) => ({ name: name || `Channel ${index + 1}`, unit: units[index]! })),
    [],
  );
  const refusedNames = new Map<string, string[]>();
  const shortenedNames: string[] = [];
  const timesByRate = new Map<number, Float64Array<ArrayBuffer>>();
  for (const [index, channel] of channels.entries()) {
    const name = names[index]!;
    const refusal = findRefusal(channel);
    if (refusal) {
      if (!refusedNames.has(refusal)) refusedNames.set(refusal, []);
      refusedNames.get(refusal)!.push(quoteText(name));
      continue;
    }
    const { rateHz, sampleCount, dataOffset, sampleBytes } = channel;
    const count = Math.max(0, Math.min(sampleCount, Math.floor((file.view.byteLength - dataOffset) / sampleBytes)));
    if (count < sampleCount) shortenedNames.push(quoteText(name));
    if (count > (timesByRate.get(rateHz)?.length ?? -1))
      timesByRate.set(
        rateHz,
        new Float64Array(count).map((_, sample) => Math.round((sample * SECOND_US) / rateHz)),
      );
    const list = builder.getSampleList(input.defaultVehicle, name);
    list.unit = units[index];
    list.adoptColumns(timesByRate.get(rateHz)!, readValues(file.view, channel, count));
    input.reportProgress((index + 1) / channels.length);
  }

  const diagnostics: ParseDiagnostic[] = [{ kind: 'understood', text: 'A MoTeC log, with times from its start.' }];
  const addOmission = (text: string) => diagnostics.push({ kind: 'left out', text });
  for (const [refusal, list] of refusedNames)
    addOmission(`${formatCount(list.length, 'channel')} ${refusal}: ${formatList(list, list.length, 100)}.`);
  if (shortenedNames.length > 0)
    addOmission(`The samples after the end of the file, which is cut short, of ${formatList(shortenedNames)}.`);
  if (!isComplete) addOmission(`The channels after the first ${channels.length}: the file is cut short or damaged.`);
  const log = builder.build(diagnostics);
  log.diagnostics.splice(2, 0, ...(await findLaps(log.vehicles[0]!, input.options)));
  return {
    format: 'motec',
    ...log,
    details: file.readDetails(),
    isTruncated: !isComplete || shortenedNames.length > 0,
  };
}
