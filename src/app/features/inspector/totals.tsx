import { useStore } from 'zustand';
import type { ClockSegment } from '../../../series/car-clock';
import { useLiveSession } from '../../session/session-manager';
import type { VehicleData } from '../../session/telemetry';
import { getRunningClocks, getUptimeUs } from '../../session/vehicle-clocks';
import { QUERY_SERVICE_LABELS } from '../../sources/live/query-service-labels';
import { formatDuration, formatTimeOfDay } from '../../ui/format';
import { useInspector } from './inspector-store';
import { formatInteger } from './request-entries';
import './totals.css';

const MAX_LISTED_SEGMENTS = 20;

function formatClockOffset(segment: ClockSegment): string {
  const { delayUs } = segment;
  const uptimeUs = getUptimeUs(segment);
  if (uptimeUs !== undefined) return `Uptime, ${formatDuration(uptimeUs)}`;
  return `${formatDuration(Math.abs(delayUs))} ${delayUs < 0 ? 'ahead' : 'behind'}`;
}

function TotalRow({ name, text, isLoss }: { name: string; text: string; isLoss?: boolean }) {
  return (
    <div>
      <dt>{name}</dt>
      <dd data-loss={isLoss}>{text}</dd>
    </div>
  );
}

function formatSignalNames([name, ...otherNames]: string[]): string {
  return otherNames.length > 0 ? `${name} and ${otherNames.length} more` : name!;
}

function VehicleClock({ vehicle }: { vehicle: VehicleData }) {
  const { id, clock } = vehicle;
  const runningClocks = getRunningClocks(vehicle);
  const segments = clock.segments.toSorted((a, b) => b.firstIngestUs - a.firstIngestUs);
  return (
    <>
      {runningClocks.slice(0, MAX_LISTED_SEGMENTS).map(({ segment, signalNames }) => (
        <TotalRow
          key={segment.id}
          name={runningClocks.length > 1 ? `${id}: ${formatSignalNames(signalNames)}` : id}
          text={formatClockOffset(segment)}
        />
      ))}
      {segments.length > runningClocks.length &&
        segments.slice(0, MAX_LISTED_SEGMENTS).map((segment) => (
          <div key={segment.id} className="clock-segment">
            <dt>
              {formatTimeOfDay(segment.firstIngestUs)}–{formatTimeOfDay(segment.lastIngestUs)}
            </dt>
            <dd>{formatClockOffset(segment)}</dd>
          </div>
        ))}
    </>
  );
}

/**
 * Shows each car's clock offset and the totals since page load. Clocks are mutated in place, so they are read again
 * whenever `totals` changes.
 */
export function ClocksAndTotals() {
  const inspector = useInspector();
  const live = useLiveSession();
  const totals = useStore(inspector.store, (state) => state.totals);
  const { vehicles, connection } = live.telemetry.getState();
  if (!totals) return null;
  const { sampleCount, duplicateCount, malformedCount, bytes, backfillBytes } = totals;
  const { serverWindowUs, historyFromUs, queryService } = connection;
  const diskHistoryUs = historyFromUs ? live.source.nowUs() - historyFromUs : 0;
  return (
    <>
      <h3 title="Relative to the server’s clock. It includes the shortest delay from the car to the server.">
        Car clocks
      </h3>
      <dl>
        {[...vehicles.values()].map((vehicle) => (
          <VehicleClock key={vehicle.id} vehicle={vehicle} />
        ))}
      </dl>
      <h3>Since the page loaded</h3>
      <dl>
        <TotalRow name="Samples" text={formatInteger(sampleCount)} />
        <TotalRow name="Duplicates dropped" text={formatInteger(duplicateCount)} />
        <TotalRow name="Malformed events" text={formatInteger(malformedCount)} isLoss={malformedCount > 0} />
        <TotalRow name="Received" text={`${(bytes / 1e6).toFixed(1)} MB`} />
        <TotalRow name="Of which backfill" text={`${Math.round((100 * backfillBytes) / Math.max(bytes, 1))}%`} />
        <TotalRow name="Server history" text={formatDuration(Math.max(serverWindowUs, diskHistoryUs))} />
        {queryService && queryService.state !== 'unused' && (
          <TotalRow name="Mapache database" text={QUERY_SERVICE_LABELS[queryService.state]} />
        )}
      </dl>
    </>
  );
}
