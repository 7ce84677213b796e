import { toRecordingTime } from '../../src/app/features/recording/clocks';
import { createTelemetryStore, mergeBatch } from '../../src/app/session/telemetry';
import { type Packet, PacketBuilder, unpackPacket } from '../../src/app/sources/shared/packet-builder';
import { fromStoredClock, toStoredClock } from '../../src/app/storage/stored-telemetry';
import type { ClientOptions } from '../../src/client/client';
import type { ClockState } from '../../src/series/car-clock';
import type { SimulatedNetwork } from './simulated-network';

/** The page's path from the client to the store and the recording, for the vehicle `car` of a `SimulatedNetwork`. */
export class SimulatedPage {
  telemetry = createTelemetryStore();
  private builder = new PacketBuilder('car');
  private readonly recordedPackets: Packet[] = [];
  private recordedClock: ClockState | undefined;

  constructor(
    private readonly network: SimulatedNetwork,
    private readonly options: Partial<ClientOptions>,
  ) {
    this.connect();
  }

  get vehicle() {
    return this.telemetry.getState().vehicles.get('car');
  }

  /** Does what the worker's flush timer does, `elapsedUs` after the previous call. */
  flush(elapsedUs: number) {
    this.builder.clock.advanceTime(elapsedUs);
    for (const origin of ['backfill', 'live'] as const) {
      if (this.builder.buffers[origin].size === 0) continue;
      const packet = this.builder.takePacket(origin);
      mergeBatch(this.telemetry, unpackPacket(packet));
      const recordedPacket = toRecordingTime(packet, this.recordedClock);
      this.recordedClock = fromStoredClock(toStoredClock(recordedPacket.clock));
      this.recordedPackets.push(recordedPacket);
    }
  }

  /** Closes the page, calls `runWhileClosed`, and opens the page again from its recording. */
  reload(runWhileClosed: () => void) {
    this.flush(0);
    const coverage = this.network.client.getCoverage();
    this.network.client.close();
    runWhileClosed();
    this.telemetry = createTelemetryStore();
    this.builder = new PacketBuilder('car', this.recordedClock);
    for (const packet of this.recordedPackets)
      mergeBatch(this.telemetry, unpackPacket({ ...packet, clock: this.recordedClock }));
    this.connect(coverage);
  }

  private connect(coverage = []) {
    const client = this.network.connect([], {
      ...this.options,
      onSamples: (batch) => this.builder.addBatch(batch),
    });
    client.restoreCoverage(coverage);
    client.subscribe([{ vehicle: 'car', patterns: ['*'] }]);
  }
}
