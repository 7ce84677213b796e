import type { CatalogueSignal } from '../protocol/catalogue';
import { describeUnmatchedPatterns, findNearestName, findUnmatchedPatterns } from '../protocol/unknown-names';
import type { ClientContext } from './context';
import type { MetadataClient } from './metadata-client';
import type { VehicleSubscription } from './vehicle-subscription';

const MAX_LISTED_VEHICLES = 6;

/** How a vehicle's subscription compares with the names that the server has. */
export interface NameCheck {
  /** The vehicle's signals on the server, subscribed or not. */
  signals: CatalogueSignal[];
  /** Whether the server lists the vehicle, or has samples of it. */
  isVehicleKnown: boolean;
  /** Describes the vehicle or the patterns that the server lacks. */
  warning?: string | undefined;
  /** Set if the subscription can match nothing. */
  unknownName?: 'vehicle' | 'signal' | undefined;
}

function describeUnknownVehicle(id: string, knownIds: readonly string[]): string {
  const omittedCount = knownIds.length - MAX_LISTED_VEHICLES;
  const list =
    knownIds.toSorted().slice(0, MAX_LISTED_VEHICLES).join(', ') +
    (omittedCount > 0 ? ` and ${omittedCount} more` : '');
  const nearestId = knownIds.length > 1 ? findNearestName(id, knownIds) : undefined;
  return `The server has no car “${id}”.${nearestId ? ` Did you mean ${nearestId}?` : ''} It has ${list}.`;
}

/** Mapache has no catalogue: its signals are listed from recent samples, and its vehicles by its vehicle service. */
export async function checkNames(
  { server }: ClientContext,
  metadataClient: MetadataClient,
  vehicle: VehicleSubscription,
): Promise<NameCheck> {
  const { id } = vehicle;
  const catalogue = server.isRelay ? await metadataClient.fetchCatalogue() : undefined;
  const signals = catalogue
    ? (catalogue.vehicles.find((entry) => entry.id === id)?.signals ?? [])
    : await metadataClient.discoverRecentSignals(id);
  // A relay's catalogue drops a vehicle that has been silent for long, and Mapache streams unregistered ones too.
  let isVehicleKnown = signals.length > 0 || vehicle.silenceTracker.hasReceivedSamples;
  if (!isVehicleKnown) {
    const knownIds = catalogue?.vehicles.map((entry) => entry.id) ?? (await metadataClient.fetchRegisteredVehicleIds());
    isVehicleKnown = knownIds.includes(id);
    if (knownIds.length > 0 && !isVehicleKnown)
      return { signals, isVehicleKnown, warning: describeUnknownVehicle(id, knownIds), unknownName: 'vehicle' };
  }
  const getNames = () => signals.map(({ name }) => name);
  const findUnmatched = () => findUnmatchedPatterns(vehicle.findPatternsWithoutSamples(), getNames());
  // A slow signal may have no recent sample.
  if (!catalogue && signals.length > 0 && findUnmatched().length > 0)
    signals.push(...(await metadataClient.findSignals(id, findUnmatched())));
  const unmatchedPatterns = findUnmatched();
  const warning = describeUnmatchedPatterns(unmatchedPatterns, getNames());
  const matchesNothing = unmatchedPatterns.length === vehicle.trackers.flatMap(({ patterns }) => patterns).length;
  return { signals, isVehicleKnown, warning, unknownName: warning && matchesNothing ? 'signal' : undefined };
}
