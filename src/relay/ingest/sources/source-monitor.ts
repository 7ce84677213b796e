import { type CanFrame, formatCanId } from '../../../decoders/can/frame';
import type { SourceFormat, SourceStatus, SourceTime } from '../../../protocol/sources';
import { SECOND_US } from '../../../time/units';

export type SourceIdentity = Pick<SourceStatus, 'kind' | 'name' | 'vehicle' | 'isUnauthenticated'>;

const RATE_WINDOW_US = 3 * SECOND_US;
/** Every 11-bit id fits. */
const MAX_UNDEFINED_ID_COUNT = 2048;
const MAX_EXAMPLE_LENGTH = 200;

/** Returns the start of `text`, with its control characters escaped so that it is safe in a terminal. */
export function formatExample(text: string): string {
  const escaped = text
    .slice(0, MAX_EXAMPLE_LENGTH)
    .replace(/\p{Cc}/gu, (character) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`);
  // A slice would keep the whole message in memory.
  return Buffer.from(text.length > MAX_EXAMPLE_LENGTH ? `${escaped}…` : escaped).toString();
}

/** The statistics of one input or topic. */
export class SourceMonitor {
  state: SourceStatus['state'] = 'open';
  error: string | undefined;
  messageCount = 0;
  sampleCount = 0;
  lastMessageUs: number | undefined;
  /** Whether the formats, time units or undefined ids have changed since the caller cleared it. */
  hasChanged = false;
  /** The signals of every message so far, or none if they differ. Undefined before the first. */
  commonSignalNames: readonly string[] | undefined;
  readonly #formats = new Set<SourceFormat>();
  readonly #basesByUnit = new Map<SourceTime['unit'], SourceTime['basis']>();
  readonly #undefinedIdCounts = new Map<string, number>();
  readonly #rejections = new Map<string, { cause: string; example: string; count: number; lastUs: number }>();
  readonly #checkpoints: { timeUs: number; messageCount: number; sampleCount: number }[];

  constructor(
    readonly identity: SourceIdentity,
    nowUs: number,
  ) {
    this.#checkpoints = [{ timeUs: nowUs, messageCount: 0, sampleCount: 0 }];
  }

  recordMessage(nowUs: number): void {
    this.messageCount++;
    this.lastMessageUs = nowUs;
  }

  recordSignalNames(names: readonly string[]): void {
    this.commonSignalNames ??= names;
    const common = this.commonSignalNames;
    if (common.length > 0 && (common[0] !== names[0] || common.at(-1) !== names.at(-1))) this.commonSignalNames = [];
  }

  recordFormat(format: SourceFormat): void {
    this.hasChanged ||= !this.#formats.has(format);
    this.#formats.add(format);
  }

  recordTimeUnit(unit: SourceTime['unit'], basis: SourceTime['basis']): void {
    const previousBasis = this.#basesByUnit.get(unit);
    if (previousBasis === basis || (previousBasis && previousBasis !== 'assumed')) return;
    // Evidence replaces an assumption.
    if (basis === 'inferred')
      for (const [otherUnit, otherBasis] of this.#basesByUnit)
        if (otherBasis === 'assumed') this.#basesByUnit.delete(otherUnit);
    this.#basesByUnit.set(unit, basis);
    this.hasChanged = true;
  }

  recordUndefinedId(frame: CanFrame): void {
    const id = formatCanId(frame);
    const count = this.#undefinedIdCounts.get(id) ?? 0;
    if (count === 0 && this.#undefinedIdCounts.size >= MAX_UNDEFINED_ID_COUNT) return;
    this.hasChanged ||= count === 0;
    this.#undefinedIdCounts.set(id, count + 1);
  }

  /** `cause` and `example` must come from {@link formatExample}. */
  recordRejection(reason: string, cause: string, example: string, nowUs: number): void {
    const count = (this.#rejections.get(reason)?.count ?? 0) + 1;
    this.#rejections.set(reason, { cause, example, count, lastUs: nowUs });
  }

  /** Call it about once a second. */
  addRateCheckpoint(nowUs: number): void {
    this.#checkpoints.push({ timeUs: nowUs, messageCount: this.messageCount, sampleCount: this.sampleCount });
    while (nowUs - this.#checkpoints[1]!.timeUs >= RATE_WINDOW_US) this.#checkpoints.shift();
  }

  getStatus(nowUs: number): SourceStatus {
    const { messageCount, sampleCount, lastMessageUs } = this;
    const start = this.#checkpoints[0]!;
    const toRateHz = (count: number): number =>
      Number(((count * SECOND_US) / Math.max(SECOND_US, nowUs - start.timeUs)).toPrecision(3));
    return {
      ...this.identity,
      state: this.state,
      error: this.error,
      formats: [...this.#formats],
      times: Array.from(this.#basesByUnit, ([unit, basis]) => ({ unit, basis })),
      messageCount,
      sampleCount,
      messageRateHz: toRateHz(messageCount - start.messageCount),
      sampleRateHz: toRateHz(sampleCount - start.sampleCount),
      ageUs: lastMessageUs && nowUs - lastMessageUs,
      undefinedCanIds: Array.from(this.#undefinedIdCounts, ([id, count]) => ({ id, count })).sort(
        (a, b) => Number(a.id) - Number(b.id),
      ),
      rejections: Array.from(this.#rejections, ([reason, { lastUs, ...details }]) => ({
        reason,
        ...details,
        ageUs: nowUs - lastUs,
      })),
    };
  }
}
