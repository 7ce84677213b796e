import { SilenceTracker } from '../../../client/silence-tracker';
import { CarClock } from '../../../series/car-clock';
import type { Span } from '../../../time/span';
import { MINUTE_US } from '../../../time/units';
import type { Packet } from '../shared/packet-builder';
import type { Archive, SampleResponse, SignalQuery } from './archive';
import { GroupCollector, type SampleGroup, splitIntoGroups } from './sample-groups';

export interface SampleChunk {
  /** The samples of the query, and any that an earlier chunk left buffered. It may be of several vehicles. */
  packets: Packet[];
  missingSpans: Span[];
  importedSpans?: SampleResponse['importedSpans'];
  uncertainSpans: Span[];
  /** The spans in which none of the vehicle's samples so far was sent. They include the spans that were never read. */
  silentSpans: Span[];
}

/** What converts one vehicle's samples to vehicle time, and finds its silences. */
interface VehicleState {
  clock: CarClock<SampleGroup>;
  collector: GroupCollector;
  silences: SilenceTracker;
}

function createVehicleState(): VehicleState {
  const collector = new GroupCollector();
  const clock = new CarClock<SampleGroup>((_stream, name) => collector.createSink(name));
  return { clock, collector, silences: new SilenceTracker() };
}

/** Fetches raw samples, and converts them to vehicle time with the same clock as live samples. It runs in a worker. */
export class SampleReader {
  private readonly vehicles = new Map<string, VehicleState>();

  constructor(private readonly archive: Pick<Archive, 'fetchSamples'>) {}

  /** If it rejects, it has changed nothing, so the query can be repeated. */
  async readChunk(query: SignalQuery): Promise<SampleChunk> {
    const { vehicle } = query;
    const { signal } = new AbortController();
    const { blocks, missingSpans, importedSpans, uncertainSpans } = await this.archive.fetchSamples(query, signal);
    if (!this.vehicles.has(vehicle)) this.vehicles.set(vehicle, createVehicleState());
    const { clock, silences } = this.vehicles.get(vehicle)!;
    for (const batch of splitIntoGroups(blocks)) {
      clock.addSamples('backfill', batch);
      silences.addSamples(batch.names, batch.carUs, batch.ingestUs, Number.POSITIVE_INFINITY);
    }
    silences.compact(Number.POSITIVE_INFINITY);
    const silentSpans = silences.getSilences(Number.MAX_SAFE_INTEGER);
    return { packets: this.takePackets(), missingSpans, importedSpans, uncertainSpans, silentSpans };
  }

  /** Returns the samples that wait for later ones to decide their clock segment. Call it when none will follow. */
  flush(): Packet[] {
    for (const { clock } of this.vehicles.values()) clock.advanceTime(MINUTE_US);
    return this.takePackets();
  }

  private takePackets(): Packet[] {
    return [...this.vehicles]
      .map(([vehicle, { clock, collector }]) => ({ vehicle, clock: clock.getState(), ...collector.takeColumns() }))
      .filter(({ names }) => names.length > 0);
  }
}
