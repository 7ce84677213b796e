import { useVirtualizer } from '@tanstack/react-virtual';
import { RefreshCw } from 'lucide-react';
import { type FormEvent, useCallback, useEffect, useMemo, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { escapeSignalName, isGlob, splitPatterns } from '../../../protocol/glob';
import { getErrorMessage } from '../../../util/errors';
import { useStyleResolver } from '../../rendering/traces/signal-styles';
import { useActiveSession } from '../../session/session-manager';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { useDisplay } from '../../ui/display-store';
import { compareNatural } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import { sleep } from '../../ui/sleep';
import { usePlotSignals } from './use-plot-signals';
import './signal-browser.css';
import { searchNames, toSearchPatterns } from '../../session/signal-search';
import { startSignalDrag } from '../../ui/signal-drag';
import { SignalRow } from './signal-row';

/**
 * Listing signals on Mapache requires streaming all of them, so it is polled far less often than a relay's catalogue.
 */
const DISCOVERY_INTERVAL_MS = 30_000;
const CATALOGUE_INTERVAL_MS = 1_500;
const CATALOGUE_INTERVAL_MS_PER_SIGNAL = 2;

/** Polls the signal catalogue of `vehicle` while the component is mounted. */
function useSignalCatalogue(vehicle: string) {
  const { source, telemetry } = useActiveSession();
  const [error, setError] = useState<string>();
  const [isLoading, setLoading] = useState(true);
  const refresh = useCallback(async () => {
    try {
      await source.refreshCatalogue([vehicle]);
      setError(undefined);
    } catch (cause) {
      setError(`The list could not be refreshed. Retrying: ${getErrorMessage(cause)}`);
      return false;
    } finally {
      setLoading(false);
    }
    return true;
  }, [source, vehicle]);
  useEffect(() => {
    let isMounted = true;
    void (async () => {
      while (isMounted) {
        const hasSucceeded = document.hidden || (await refresh());
        const { hasCatalogue, catalogues } = telemetry.getState();
        const signalCount = catalogues.get(vehicle)?.signals.length ?? 0;
        const isExpensive = hasSucceeded && !hasCatalogue && signalCount > 0;
        await sleep(
          isExpensive
            ? DISCOVERY_INTERVAL_MS
            : Math.max(CATALOGUE_INTERVAL_MS, signalCount * CATALOGUE_INTERVAL_MS_PER_SIGNAL),
        );
      }
    })();
    return () => {
      isMounted = false;
    };
  }, [refresh, telemetry, vehicle]);
  return {
    catalogue: useStore(telemetry, (state) => state.catalogues.get(vehicle)),
    error,
    isLoading,
    refresh,
  };
}

interface SignalBrowserProps {
  initialQuery: string;
  onLoad(isLoaded: true): void;
}

export default function SignalBrowser({ initialQuery, onLoad }: SignalBrowserProps) {
  useEffect(() => onLoad(true), [onLoad]);
  const { plotPatterns, hasTargetPanel, resultText } = usePlotSignals();
  const rootRef = useRef<HTMLElement>(null);
  const display = useDisplay();
  const { telemetry, vehicleSelection } = useActiveSession();
  const vehicleId = useStore(vehicleSelection, getSelectedVehicle)!;
  const vehicles = useStore(telemetry, (state) => state.vehicles);
  const resolveStyle = useStyleResolver();
  const { catalogue, error, isLoading, refresh } = useSignalCatalogue(vehicleId);
  const [query, setQuery] = useState(initialQuery);
  const scrollRef = useRef<HTMLDivElement>(null);

  const catalogueEntries = useMemo(
    () => new Map(catalogue?.signals.map((signal) => [signal.name, { ...signal, fetchedAtUs: catalogue.fetchedAtUs }])),
    [catalogue],
  );
  const names = useMemo(
    () =>
      [...new Set([...catalogueEntries.keys(), ...(vehicles.get(vehicleId)?.signals.keys() ?? [])])].sort(
        compareNatural,
      ),
    [catalogueEntries, vehicles, vehicleId],
  );
  const searchResult = useMemo(
    () => searchNames(names, query, (name) => resolveStyle(vehicleId, name).label),
    [names, query, resolveStyle, vehicleId],
  );
  const virtualizer = useVirtualizer({
    count: searchResult.names.length,
    getScrollElement: () => scrollRef.current,
    estimateSize: () => 28,
    overscan: 6,
  });
  const entries = searchResult.error ? [] : splitPatterns(query);
  const selectsMany = entries.length > 1 || entries.some(isGlob);

  const getQueryPatterns = () => {
    if (selectsMany) return toSearchPatterns(names, query, (name) => resolveStyle(vehicleId, name).label);
    const bestMatch = searchResult.names.find((name) => name === entries[0]) ?? searchResult.names[0];
    return bestMatch !== undefined && entries.length > 0 ? [escapeSignalName(bestMatch)] : [];
  };
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    const patterns = getQueryPatterns();
    if (patterns.length === 0) return;
    plotPatterns(patterns, true);
    // Focus leaves the search box, so that keys are shortcuts again. It stays in the list, so that Escape closes that.
    rootRef.current!.focus({ preventScroll: true });
  };

  return (
    <aside
      className="signal-browser"
      aria-label="Signals"
      ref={rootRef}
      tabIndex={-1}
      onKeyDown={(event) => event.key === 'Escape' && display.setState({ isSidebarOpen: false })}
    >
      <form className="signal-browser-search" onSubmit={handleSubmit}>
        <input
          className="input"
          type="search"
          aria-label="Find a signal"
          aria-invalid={searchResult.error !== undefined}
          placeholder="Words, or a wildcard: *_temp"
          spellCheck={false}
          maxLength={256}
          // biome-ignore lint/a11y/noAutofocus: the user opened the list in order to type here
          autoFocus
          value={query}
          onChange={(event) => setQuery(event.target.value)}
        />
        <IconButton icon={RefreshCw} label="Refresh the list" onClick={refresh} />
      </form>
      {(searchResult.error ?? error) && (
        <p className="error" role="alert">
          {searchResult.error ?? error}
        </p>
      )}
      {selectsMany && (
        <button
          type="button"
          className="button"
          draggable={entries.length === 1}
          onDragStart={(event) => startSignalDrag(event, entries[0]!)}
          onClick={handleSubmit}
        >
          Plot all that match
        </button>
      )}
      <div className="signal-browser-header" aria-hidden>
        <span>
          {searchResult.names.length === names.length
            ? names.length
            : `${searchResult.names.length} of ${names.length}`}{' '}
          on {vehicleId}
        </span>
        <span>Value</span>
        <span>Rate</span>
        <span>Age</span>
      </div>
      <div className="signal-browser-list" ref={scrollRef}>
        {searchResult.names.length === 0 && !searchResult.error && (
          <p className="empty">
            {names.length > 0
              ? (searchResult.advice ?? 'No name matches. Try fewer letters.')
              : isLoading
                ? 'Loading signals…'
                : `${vehicleId} has sent no data recently. Check its id, and that it is switched on.`}
          </p>
        )}
        <ul style={{ height: virtualizer.getTotalSize() }}>
          {virtualizer.getVirtualItems().map(({ index, start }) => {
            const name = searchResult.names[index]!;
            return (
              <li
                key={name}
                data-index={index}
                ref={virtualizer.measureElement}
                style={{ top: start }}
                aria-posinset={index + 1}
                aria-setsize={searchResult.names.length}
              >
                <SignalRow
                  name={name}
                  style={resolveStyle(vehicleId, name)}
                  vehicle={vehicles.get(vehicleId)}
                  catalogueEntry={catalogueEntries.get(name)}
                  onPlot={(pattern, inNewChart) => plotPatterns([pattern], inNewChart)}
                />
              </li>
            );
          })}
        </ul>
      </div>
      <p className="hint">
        <span role="status">{resultText}</span>{' '}
        {hasTargetPanel
          ? 'Click to add to the outlined panel. Shift+click or + creates a new chart.'
          : 'Click to plot in a new chart, or drag onto a panel.'}
      </p>
    </aside>
  );
}
