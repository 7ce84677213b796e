import { escapeSignalName } from '../../../protocol/glob';
import type { SamplesMessage } from '../../../protocol/messages';
import { MS_US, SECOND_US } from '../../../time/units';
import type { ClientContext } from '../../context';
import { type RequestParams, StreamingRequest } from '../../transport/streaming-request';
import type { Subscription } from '../../types';
import type { VehicleSubscription } from '../../vehicle-subscription';

const TIMEOUT_US = 2500 * MS_US;

/**
 * `clean`: the server has no sample that the stream has not delivered. `confirmed`: the same, and the server cannot
 * have restarted. `undelivered`: it has such samples. `unknown`: it responds, but nothing more is known.
 */
export type ProbeResult = 'confirmed' | 'clean' | 'undelivered' | 'unknown' | 'unreachable';

type ProbeCursor = Pick<RequestParams, 'backfillSec' | 'lastEventIdUs'>;
interface OldestSample {
  name: string;
  ingestUs: number;
}

/** Short requests to Mapache that determine whether a live stream is still working, and the server's time. */
export class Probe {
  readonly sentMonoUs: number;
  private request: StreamingRequest | undefined;
  private isClosed = false;

  constructor(
    private readonly context: ClientContext,
    private readonly vehicle: VehicleSubscription,
    private subscription: Subscription,
    private readonly onResult: (result: ProbeResult) => void,
  ) {
    this.sentMonoUs = context.timers.getMonotonicUs();
    context.inFlight.probeCount++;
  }

  /** Checks whether the server has undelivered samples at or after `sinceUs`. */
  checkForUndeliveredSamples(sinceUs: number): void {
    const { silenceTracker } = this.vehicle;
    // A known sample in the response rules out a server restart. If no sample was ever received, that evidence is
    // neither available nor required.
    let isRestartRuledOut = !silenceTracker.hasReceivedSamples;
    const lastEventIdUs = silenceTracker.findSampleAtOrBeforeUs(sinceUs) ?? sinceUs;
    this.sendRequest({ backfillSec: 0, lastEventIdUs }, (samples) => {
      if (!samples) this.finish(isRestartRuledOut ? 'confirmed' : 'clean');
      else if (this.vehicle.hasUndeliveredSamples(samples, sinceUs)) this.finish('undelivered');
      isRestartRuledOut = true;
    });
  }

  /**
   * Synchronizes the ingest clock without a live sample. `backfill=N` is relative to the server's clock, so a binary
   * search for the smallest N that returns a sample gives that sample's age to the second. `isEmptyExpected` starts
   * with the entire window, to save a request.
   */
  syncClock(isEmptyExpected: boolean): void {
    const { clock, server, timers } = this.context;
    const windowSec = Math.max(1, Math.floor(server.windowUs / SECOND_US));
    let emptyResponse = { seconds: 0, monoUs: timers.getMonotonicUs() };
    let nonEmptyResponse: (OldestSample & { seconds: number; monoUs: number }) | undefined;
    let highUs = Number.POSITIVE_INFINITY;
    const searchWindow = (seconds: number): void =>
      this.fetchOldestSample({ backfillSec: seconds }, (oldest, sentMonoUs) => {
        const monoUs = timers.getMonotonicUs();
        // A sample with a future `created_at` is returned for every N, so it counts as an empty response.
        if (oldest && oldest.ingestUs - monoUs <= highUs) {
          nonEmptyResponse = { ...oldest, seconds, monoUs };
          highUs = Math.min(highUs, oldest.ingestUs + seconds * SECOND_US - sentMonoUs);
          this.subscription = { vehicle: this.vehicle.id, patterns: [escapeSignalName(oldest.name)] };
        } else emptyResponse = { seconds, monoUs };
        if (!nonEmptyResponse) return seconds < windowSec ? searchWindow(windowSec) : this.syncClockFromExpiredSample();
        if (nonEmptyResponse.seconds - emptyResponse.seconds > 1)
          return searchWindow((nonEmptyResponse.seconds + emptyResponse.seconds) >> 1);
        const lowUs =
          nonEmptyResponse.ingestUs +
          (emptyResponse.seconds > 0
            ? emptyResponse.seconds * SECOND_US - emptyResponse.monoUs
            : -nonEmptyResponse.monoUs);
        clock.applyOffsetBounds(Math.min(lowUs, highUs), highUs);
        this.finish('unknown');
      });
    searchWindow(isEmptyExpected ? windowSec : 1);
  }

  checkTimeout(): void {
    if (this.request && this.request.idleUs > TIMEOUT_US) this.finish('unreachable');
  }

  close(): void {
    if (!this.isClosed) this.context.inFlight.probeCount--;
    this.isClosed = true;
    this.request?.close();
  }

  /**
   * For an empty window. Mapache may retain a signal's last samples beyond the window, and such a sample is at least
   * one window old, which gives a lower bound on the clock.
   */
  private syncClockFromExpiredSample(): void {
    const { clock, server, timers } = this.context;
    const lastEventIdUs = this.vehicle.silenceTracker.findSampleAtOrBeforeUs(clock.getNowUs());
    if (lastEventIdUs === undefined) {
      this.finish(clock.isKnown ? 'clean' : 'confirmed');
      return;
    }
    this.fetchOldestSample({ backfillSec: 0, lastEventIdUs }, (oldest) => {
      if (oldest)
        clock.applyOffsetBounds(oldest.ingestUs + server.windowUs - timers.getMonotonicUs(), Number.POSITIVE_INFINITY);
      this.finish('clean');
    });
  }

  private fetchOldestSample(
    cursor: ProbeCursor,
    callback: (oldest: OldestSample | undefined, sentMonoUs: number) => void,
  ): void {
    const request = this.sendRequest(cursor, (samples) => {
      request.close();
      const hasIngestTime = samples && samples.ingestUs[0]! > 0;
      callback(
        hasIngestTime ? { name: samples.names[0]!, ingestUs: samples.ingestUs[0]! } : undefined,
        request.sentMonoUs,
      );
    });
  }

  /** Calls `onSamples` with each part of the backfill, and then with undefined. */
  private sendRequest(cursor: ProbeCursor, onSamples: (samples: SamplesMessage | undefined) => void): StreamingRequest {
    const request: StreamingRequest = new StreamingRequest(
      this.context,
      { origin: 'backfill', subscriptions: [this.subscription], ...cursor },
      {
        onEvents: (events) => {
          for (const event of events) {
            if (request.isClosed) return;
            // A relay has replaced the Mapache server on which the stream was opened.
            if (event.type === 'hello') this.finish('unreachable');
            else if (event.type === 'samples') onSamples(event);
            else if (event.type === 'array-end') onSamples(undefined);
          }
        },
        onEnd: ({ outcome }) => this.finish(outcome === 'busy' || outcome === 'refused' ? 'unknown' : 'unreachable'),
      },
    );
    this.request = request;
    return request;
  }

  private finish(result: ProbeResult): void {
    if (this.isClosed) return;
    this.close();
    this.onResult(result);
  }
}
