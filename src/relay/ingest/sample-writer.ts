import { encodeMapacheRow, type ParsedSample } from '../../decoders/mqtt-payload';
import { MS_US } from '../../time/units';
import type { RelayClock } from '../clock';
import type { HistoryStore } from '../history/history-store';
import type { IngestedSample } from '../history/sample';
import type { SignalEntry } from '../history/signal-registry';
import type { IngestWatermark } from './ingest-watermark';
import type { SampleHub } from './sample-hub';
import type { AssignedTime } from './timestamp-assigner';

const LATENCY_EWMA_WEIGHT = 0.05;

export interface SampleTiming {
  /** The car's timestamp in µs, or the time that the relay has assigned in its place. */
  time: number | AssignedTime;
  /** The publisher's `created_at` in µs, or NaN. */
  createdUs: number;
  nowUs: number;
}

/** Assigns each sample its ingest time, stores it and publishes it to the hub. */
export class SampleWriter {
  sampleCount = 0;
  /** A moving average of arrival time minus car time, the latency that Mapache reports. */
  latencyMs = 0;

  constructor(
    private readonly history: HistoryStore,
    private readonly watermark: IngestWatermark,
    private readonly hub: SampleHub,
    private readonly clock: RelayClock,
  ) {}

  /** `row` has the Mapache fields that the publisher sent, which clients receive unchanged. */
  writeSample(entry: SignalEntry, value: number, timing: SampleTiming, row?: ParsedSample): IngestedSample {
    const { time, nowUs } = timing;
    // Timestamps and `created_at` are in wall time, and ingest times are in relay time.
    const { stepUs } = this.clock;
    const isAssigned = typeof time !== 'number';
    if (isAssigned) entry.lastAssignedTimestampUs = Math.max(time.timeUs, entry.lastAssignedTimestampUs + 1);
    const carUs = isAssigned ? entry.lastAssignedTimestampUs + stepUs : time;
    const assignedUs = this.watermark.assignIngestTime(timing.createdUs - stepUs, nowUs);
    if (assignedUs !== timing.createdUs - stepUs) entry.lastArrivalUs = assignedUs;
    // Keep each signal in arrival order. Otherwise the last samples of a backlog, whose `created_at` is recent enough
    // to be used, would be replayed before the earlier ones.
    const ingestUs = Math.max(assignedUs, entry.lastArrivalUs);
    const uncertainFromUs = isAssigned ? time.uncertainFromUs : undefined;
    if (uncertainFromUs !== undefined) {
      const toUs = Math.max(ingestUs, entry.lastAssignedTimestampUs) + 1;
      this.history.markUncertain(entry.vehicle, { fromUs: uncertainFromUs, toUs });
    }
    const { vehicle, name } = entry;
    const createdUs = timing.createdUs || ingestUs + stepUs;
    const isUncertain = uncertainFromUs !== undefined;
    let json = (row?.signal.timestamp === carUs && row.json) || '';
    if (json === '' && (row || isUncertain)) {
      const signal = { ...row?.signal, vehicle_id: vehicle, name, value, timestamp: carUs };
      json = encodeMapacheRow({ signal, createdUs: row?.createdUs ?? Number.NaN }, createdUs, isUncertain);
    }
    const sample = { vehicle, name, carUs, ingestUs, createdUs, value, json };
    this.history.append(entry, sample);
    this.hub.publish(sample);
    const weight = this.sampleCount++ === 0 ? 1 : LATENCY_EWMA_WEIGHT;
    this.latencyMs += weight * ((nowUs + stepUs - carUs) / MS_US - this.latencyMs);
    return sample;
  }
}
