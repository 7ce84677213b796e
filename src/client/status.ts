import { isPending, needsBackfill } from '../coverage/coverage-state';
import { SILENCE_THRESHOLD_US } from '../series/silence';
import { SECOND_US } from '../time/units';
import type { BackfillScheduler } from './backfill/backfill-scheduler';
import type { ClientContext } from './context';
import { LAG_THRESHOLD_US } from './live/lag-meter';
import type { LiveConnection } from './live/live-connection';
import type { ConnectionState, ConnectionStatus, VehicleStatus } from './types';
import type { VehicleSubscription } from './vehicle-subscription';

/** Most severe first. `car-silent` is last, since one silent car among active ones does not describe the connection. */
const STATES_BY_SEVERITY: ConnectionState[] = [
  'refused',
  'reconnecting',
  'connecting',
  'lagging',
  'catching-up',
  'live',
  'car-silent',
];
/** A busy stream always has short suspected drops. Those up to this length do not cause `catching-up`. */
const MAX_ROUTINE_DROP_CHECK_US = 3 * SECOND_US;

const formatSeconds = (durationUs: number): string =>
  `${(durationUs / SECOND_US).toFixed(durationUs < 10 * SECOND_US ? 1 : 0)} s`;
const toSentence = (clause: string): string => `${clause[0]!.toUpperCase()}${clause.slice(1).replace(/\.$/, '')}.`;

export const describeSilence = (vehicleId: string): string =>
  `The server responds, but has nothing new from ${vehicleId}.`;

function computeStateAndDetail(
  context: ClientContext,
  vehicle: VehicleSubscription,
  connection: LiveConnection,
  scheduler: BackfillScheduler,
): [ConnectionState, string] {
  const { stream, failure } = connection;
  const monitor = stream?.monitor;
  const disconnectedState = connection.hasConnected ? 'reconnecting' : 'connecting';
  if (failure?.outcome === 'refused') return ['refused', toSentence(failure.detail)];
  const failureReason =
    monitor?.failureReason ?? (stream?.matchesSubscriptions(connection.vehicles) ? undefined : failure?.detail);
  if (failureReason) return [disconnectedState, `${toSentence(failureReason)} Trying again.`];
  if (!stream || !monitor) return [disconnectedState, ''];
  if (monitor.degradedReason) return ['reconnecting', monitor.degradedReason];

  const { lagUs } = connection.lagMeter;
  if (lagUs > LAG_THRESHOLD_US) return ['lagging', `Samples arrive up to ${formatSeconds(lagUs)} late.`];
  const idleUs = context.activeUs - (vehicle.lastSampleActiveUs ?? Number.NEGATIVE_INFINITY);
  const isRecentlyOpened = context.activeUs - stream.openedActiveUs < SILENCE_THRESHOLD_US;
  const isNewConnection = isRecentlyOpened && !['subscription', 'transport'].includes(stream.options.reason);
  if (idleUs >= SILENCE_THRESHOLD_US && !isRecentlyOpened && !monitor.isHealthy)
    return ['lagging', 'Nothing is arriving. Checking the connection.'];

  const pendingRanges = vehicle.trackers.flatMap((tracker) => tracker.findRanges(needsBackfill));
  const needsCatchUp = pendingRanges.some(
    ({ kind, fromUs, toUs }) => kind === 'pending' || toUs - fromUs > MAX_ROUTINE_DROP_CHECK_US,
  );
  if (needsCatchUp && context.clock.isKnown && !scheduler.isSuspended)
    return ['catching-up', 'Fetching what was missed.'];
  if (idleUs < SILENCE_THRESHOLD_US || vehicle.silenceTracker.isAwaitingSlowSignal(context.clock.getNowUs()))
    return ['live', ''];
  if (isNewConnection)
    return [
      vehicle.lastSampleActiveUs === undefined ? 'connecting' : 'reconnecting',
      'Connected, and waiting for a sample.',
    ];
  if (!vehicle.silenceTracker.hasReceivedSamples)
    return ['car-silent', `Nothing has arrived for “${vehicle.id}”. Check the id, and that the car is on.`];
  return ['car-silent', describeSilence(vehicle.id)];
}

export function computeVehicleStatus(
  context: ClientContext,
  vehicle: VehicleSubscription,
  connection: LiveConnection,
  scheduler: BackfillScheduler,
  hasFirstWindow: boolean,
): VehicleStatus {
  const [state, detail] = computeStateAndDetail(context, vehicle, connection, scheduler);
  const hasPendingBackfill = vehicle.trackers.some(
    (tracker) =>
      (tracker.needsFirstWindow && hasFirstWindow) ||
      (!tracker.hasActiveStream && tracker.headUs !== undefined) ||
      tracker.findRanges(isPending).length > 0,
  );
  // If the connection is healthy and the clock is still unknown, the server has no samples, so there is nothing to
  // backfill.
  const isServerEmpty = !context.clock.isKnown && connection.stream?.monitor?.isHealthy === true;
  return {
    vehicle: vehicle.id,
    state,
    detail,
    ...(state === 'car-silent' && !vehicle.silenceTracker.hasReceivedSamples && { isVehicleUnconfirmed: true }),
    lagUs: connection.lagMeter.lagUs,
    signalLimitWarning: vehicle.signalQuota.getWarning(vehicle.id),
    isBackfilling: context.isReplayEnabled && hasPendingBackfill && !isServerEmpty && !scheduler.isSuspended,
  };
}

export function computeOverallStatus(
  vehicles: readonly VehicleStatus[],
): Pick<ConnectionStatus, 'state' | 'detail' | 'unknownName'> {
  const [worst] = [...vehicles].sort(
    (a, b) => STATES_BY_SEVERITY.indexOf(a.state) - STATES_BY_SEVERITY.indexOf(b.state),
  );
  if (!worst) return { state: 'connecting', detail: 'No signals are subscribed.' };
  const silentVehicles = vehicles.filter(({ state }) => state === 'car-silent').map(({ vehicle }) => vehicle);
  if (worst.state === 'live' && silentVehicles.length > 0)
    return { state: 'live', detail: `Nothing new from ${silentVehicles.join(', ')}.` };
  // A name that one vehicle lacks is no mistake if another has it.
  const isNameUnknown = vehicles.every(({ unknownName }) => unknownName !== undefined);
  return {
    state: worst.state,
    detail: worst.detail,
    ...(isNameUnknown && worst.unknownName && { unknownName: worst.unknownName }),
  };
}
