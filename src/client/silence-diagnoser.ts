import type { CatalogueSignal } from '../protocol/catalogue';
import { getSilenceThresholdUs } from '../series/silence';
import { SECOND_US } from '../time/units';
import { createErrorLogger } from '../util/errors';
import type { ClientContext } from './context';
import type { MetadataClient } from './metadata-client';
import { checkNames, type NameCheck } from './name-check';
import { describeSilence } from './status';
import type { Subscription, VehicleStatus } from './types';
import type { VehicleSubscription } from './vehicle-subscription';

/** Listing the signals of a car that is sending to Mapache downloads several seconds of all of them. */
const CHECK_INTERVALS_US = { relay: 3 * SECOND_US, mapacheIdle: 10 * SECOND_US, mapacheSending: 30 * SECOND_US };

/** What is known about a period in which no subscribed sample of one vehicle has arrived. */
interface Diagnosis {
  subscription: Subscription;
  startActiveUs: number;
  /** Infinity while a check is in flight. */
  nextCheckActiveUs: number;
  nameCheck?: NameCheck;
  isCarSending?: boolean;
}

/**
 * Whether `signals` have a sample younger than `maxAgeUs`, and the next is not overdue. The fastest signal that was
 * still being sent decides.
 */
function isSending(signals: readonly CatalogueSignal[], maxAgeUs: number): boolean {
  const minAgeUs = signals.reduce((min, { ageUs }) => Math.min(min, ageUs), Number.POSITIVE_INFINITY);
  return (
    minAgeUs < maxAgeUs &&
    signals.every(({ ageUs, rateHz }) => {
      const thresholdUs = getSilenceThresholdUs(SECOND_US / rateHz);
      const hasStoppedEarlier = ageUs - minAgeUs > thresholdUs;
      return hasStoppedEarlier || minAgeUs < thresholdUs;
    })
  );
}

/**
 * A stream shows only that the subscribed signals have stopped. This asks the server whether the car is silent, or is
 * sending other signals, or whether a name is mistyped.
 */
export class SilenceDiagnoser {
  private readonly diagnoses = new Map<string, Diagnosis>();
  private readonly logError = createErrorLogger('find why no samples arrive');

  constructor(
    private readonly context: ClientContext,
    private readonly metadataClient: MetadataClient,
  ) {}

  /** Starts the checks that are due. `statuses` are those before `refineStatus`. */
  update(vehicles: readonly VehicleSubscription[], statuses: readonly VehicleStatus[]): void {
    const { activeUs } = this.context;
    for (const id of this.diagnoses.keys())
      if (!vehicles.some((vehicle) => vehicle.id === id)) this.diagnoses.delete(id);
    for (const vehicle of vehicles) {
      const { id, subscription } = vehicle;
      const state = statuses.find((status) => status.vehicle === id)?.state;
      if (state === 'live' || state === 'reconnecting' || this.diagnoses.get(id)?.subscription !== subscription)
        this.diagnoses.delete(id);
      if (state !== 'car-silent') continue;
      const diagnosis = this.diagnoses.get(id) ?? { subscription, startActiveUs: activeUs, nextCheckActiveUs: 0 };
      this.diagnoses.set(id, diagnosis);
      if (activeUs >= diagnosis.nextCheckActiveUs) void this.checkVehicle(vehicle, diagnosis);
    }
  }

  /** Returns `status` with the cause of its silence, if that is known. */
  refineStatus(status: VehicleStatus): VehicleStatus {
    const { nameCheck, isCarSending } = this.diagnoses.get(status.vehicle) ?? {};
    if (status.state !== 'car-silent' || !nameCheck) return status;
    const { unknownName, warning, isVehicleKnown } = nameCheck;
    const state = isCarSending ? 'live' : status.state;
    const refinedStatus: VehicleStatus = { ...status, state, isVehicleUnconfirmed: !isVehicleKnown };
    if (unknownName) return { ...refinedStatus, detail: warning!, unknownName };
    if (isCarSending) return { ...refinedStatus, detail: `${status.vehicle} is sending, but not these signals.` };
    return isVehicleKnown ? { ...refinedStatus, detail: describeSilence(status.vehicle) } : status;
  }

  private async checkVehicle(vehicle: VehicleSubscription, diagnosis: Diagnosis): Promise<void> {
    const { context } = this;
    diagnosis.nextCheckActiveUs = Number.POSITIVE_INFINITY;
    const nameCheck = await checkNames(context, this.metadataClient, vehicle).catch(this.logError);
    // A sample from when the subscribed signals stopped is at least a second older than this.
    const maxAgeUs = context.activeUs - diagnosis.startActiveUs + SECOND_US;
    Object.assign(diagnosis, { nameCheck, isCarSending: isSending(nameCheck?.signals ?? [], maxAgeUs) });
    const serverKind = context.server.isRelay ? 'relay' : diagnosis.isCarSending ? 'mapacheSending' : 'mapacheIdle';
    diagnosis.nextCheckActiveUs = context.activeUs + CHECK_INTERVALS_US[serverKind];
  }
}
