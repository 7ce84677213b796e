import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import { MAX_TIMESTAMP_US } from '../decoders/mqtt-payload';
import { formatCount, quoteText } from '../logs/diagnostics';
import { describeSignals } from '../logs/log-builder';
import { Playback, type PlaybackSample } from '../logs/playback';
import type { LogVehicle } from '../logs/types';
import type { LapMarkDetails } from '../protocol/catalogue';
import { MAX_NAME_LENGTH } from '../protocol/request';
import { formatTimeUs, type WireSignal } from '../protocol/signal';
import type { RelayClock } from '../relay/clock';
import { INGEST_TOLERANCE_US } from '../series/sample-identity';
import { MS_US } from '../time/units';
import { printDiagnostic } from './log-file';
import type { Publisher } from './publisher';
import { UserError } from './user-error';

/** Small, so that `created_at` stays close to the publish time even at maximum speed. */
const MAX_BATCH_SAMPLES = 250;
/**
 * A batch is sent again after a cut of the link. Clients drop the duplicates only if the timestamps go back by at most
 * this much, and otherwise read them as a clock that restarted.
 */
const MAX_BATCH_SPAN_US = INGEST_TOLERANCE_US - MS_US;
/** A description has a size limit, and `--loop` adds lap marks indefinitely. */
const MAX_LAP_MARKS = 2000;

export interface PlayerOptions {
  speed: number;
  loop?: boolean;
  /** Mapache would read NaN, which is encoded as `null`, as zero. */
  skipNaN: boolean;
  clock: RelayClock;
}

/** Publishes a log at its recorded pace, or as fast as the broker accepts it if that is slower. */
export class Player {
  private readonly playback: Playback;
  /** The published lap marks, by vehicle and then by time. */
  private readonly lapMarks = new Map<string, Map<number, LapMarkDetails>>();
  private readonly idPrefix = `sgnl_${randomBytes(6).toString('hex')}`;
  private publishedCount = 0;

  /** Throws a {@link UserError}, before anything is published, if a server would drop part of the log. */
  constructor(
    private readonly vehicles: readonly LogVehicle[],
    private readonly options: PlayerOptions,
  ) {
    this.playback = new Playback(vehicles, options.speed, options.clock());
    const signals = vehicles.flatMap((vehicle) => vehicle.signals);
    const names = [...vehicles.map(({ id }) => id), ...signals.map(({ name }) => name)];
    const overlongName = names.find((name) => name.length > MAX_NAME_LENGTH);
    if (overlongName)
      throw new UserError(`the name ${quoteText(overlongName)} is longer than ${MAX_NAME_LENGTH} characters`);
    if (signals.some(({ carUs }) => this.playback.toPublishedUs(carUs.at(-1)!) > MAX_TIMESTAMP_US)) {
      throw new UserError(
        'the timestamps would exceed the limit, which is in the year 2112. Check --time-unit and --speed',
      );
    }
    if (this.playback.isShifted) {
      printDiagnostic({
        kind: 'changed',
        text: 'Moved the timestamps to start now, since Mapache drops a timestamp of 0.',
      });
    }
    if (options.skipNaN && signals.some(({ values }) => values.includes(Number.NaN))) {
      printDiagnostic({ kind: 'left out', text: 'Samples whose value is NaN, which Mapache would show as 0.' });
    }
  }

  /** Resolves at the end of the last pass, or soon after `abortSignal` is aborted. */
  async play(publisher: Publisher, abortSignal: AbortSignal): Promise<void> {
    const { clock, loop, skipNaN } = this.options;
    let startUs: number | undefined;
    let batch: PlaybackSample[] = [];
    const flushBatch = async () => {
      const createdAt = formatTimeUs(clock());
      await publisher.publish(batch.map((sample) => this.toWireSignal(sample, createdAt)));
      batch = [];
    };
    do {
      await this.publishDescriptions(publisher);
      startUs ??= clock();
      let elapsedUs = 0;
      for (const sample of this.playback.generatePass()) {
        const batchSpanUs = sample.dueUs - (batch[0] ?? sample).dueUs;
        if (sample.dueUs > elapsedUs || batch.length === MAX_BATCH_SAMPLES || batchSpanUs > MAX_BATCH_SPAN_US) {
          await flushBatch();
          const waitMs = (startUs + sample.dueUs - clock()) / MS_US;
          if (waitMs > 0)
            await setTimeout(waitMs, undefined, { signal: abortSignal }).catch((error: unknown) => {
              if (!abortSignal.aborted) throw error;
            });
          if (abortSignal.aborted) return;
          elapsedUs = Math.max(sample.dueUs, clock() - startUs);
        }
        if (!(skipNaN && Number.isNaN(sample.value))) batch.push(sample);
      }
      await flushBatch();
    } while (loop && !abortSignal.aborted);
    console.error(`Played ${formatCount(this.publishedCount, 'sample')}.`);
  }

  /** Publishes each vehicle's units and state names, and the lap marks of the previous passes and the next one. */
  private async publishDescriptions(publisher: Publisher): Promise<void> {
    for (const { id, signals, lapMarksUs: logMarksUs, lapMarkDetails } of this.vehicles) {
      const previousMarks = this.lapMarks.get(id);
      if (previousMarks && logMarksUs.length === 0) continue;
      const newMarks = logMarksUs.map((markUs, index): [number, LapMarkDetails] => {
        const { startedLap, endedLapUs } = lapMarkDetails?.[index] ?? {};
        return [
          this.playback.toPublishedUs(markUs),
          { startedLap, endedLapUs: endedLapUs && endedLapUs / this.options.speed },
        ];
      });
      const marks = new Map([...(previousMarks ?? []), ...newMarks].sort(([a], [b]) => a - b).slice(-MAX_LAP_MARKS));
      this.lapMarks.set(id, marks);
      await publisher.publishDescription(id, {
        signals: describeSignals(signals),
        lapMarksUs: [...marks.keys()],
        ...(lapMarkDetails && { lapMarkDetails: [...marks.values()] }),
      });
    }
  }

  private toWireSignal({ vehicle, name, carUs, value }: PlaybackSample, createdAt: string): WireSignal {
    const rounded = Math.round(value);
    return {
      id: this.idPrefix + (this.publishedCount++).toString(36),
      timestamp: carUs,
      vehicle_id: vehicle,
      name,
      value,
      // Mapache drops a sample whose `raw_value` is not an integer.
      raw_value: Number.isSafeInteger(rounded) ? rounded : 0,
      produced_at: formatTimeUs(carUs),
      created_at: createdAt,
    };
  }
}
