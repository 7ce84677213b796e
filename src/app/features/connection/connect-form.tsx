import { type FormEvent, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import { splitPatterns } from '../../../protocol/glob';
import { useLiveSession } from '../../session/session-manager';
import { getFragmentParams, parseServerUrl, useUrlParams } from '../../session/url-params';
import { getTokenStorage } from '../../sources/live/token';
import { useDialogs } from '../../ui/dialog-store';
import { PatternsField, TextField } from '../../ui/fields';
import { useNameWarning } from '../../ui/use-name-warning';

/** Selects the server and the vehicles. They are written to the URL, so they survive a reload and can be bookmarked. */
export function ConnectForm() {
  const urlParams = useUrlParams();
  const live = useLiveSession();
  const dialogs = useDialogs();
  const catalogues = useStore(live.telemetry, (state) => state.catalogues);
  const [serverText, setServerText] = useState(urlParams.server);
  const [vehiclesText, setVehiclesText] = useState(live.vehicleSelection.getState().vehicles.join(', '));
  const [signals, setSignals] = useState(urlParams.signals);
  const [token, setToken] = useState('');
  const pageUrl = new URL(location.href);
  const server = parseServerUrl(serverText, pageUrl);
  const hasToken = server !== undefined && Boolean(getTokenStorage(server).read());
  const catalogueNames = useMemo(
    () =>
      server === urlParams.server
        ? [...catalogues.values()].flatMap(({ signals }) => signals.map(({ name }) => name))
        : [],
    [catalogues, server, urlParams.server],
  );
  const signalsWarning = useNameWarning(signals, catalogueNames);

  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    if (server === undefined) return;
    const vehicles = splitPatterns(vehiclesText);
    const queryValues = {
      server: server === parseServerUrl('', pageUrl) ? '' : server,
      vehicle: vehicles.join(),
      signals: signals.join(),
    };
    for (const [name, value] of Object.entries(queryValues)) {
      if (value === '') pageUrl.searchParams.delete(name);
      else pageUrl.searchParams.set(name, value);
    }
    const fragment = getFragmentParams();
    if (token.trim() !== '') fragment.set('token', token.trim());
    pageUrl.hash = fragment.toString();
    // Another server's gaps must not be filled from this one's database.
    if (server !== urlParams.server) pageUrl.searchParams.delete('history');
    history.replaceState(null, '', pageUrl);
    const canReuseConnection =
      server === urlParams.server &&
      token === '' &&
      vehicles.length > 0 &&
      queryValues.signals === urlParams.signals.join();
    if (!canReuseConnection) return location.reload();
    live.vehicleSelection.setState({ vehicles });
    dialogs.close();
  };

  return (
    <form className="form" onSubmit={handleSubmit}>
      <TextField
        label="Server"
        value={serverText}
        onChange={setServerText}
        hint="Server address, such as https://telemetry.example/api"
        error={server === undefined ? 'Enter an http or https address.' : undefined}
      />
      <TextField
        label="Vehicles"
        value={vehiclesText}
        onChange={setVehiclesText}
        hint={
          catalogues.size > 0
            ? `This server has ${[...catalogues.keys()].join(', ')}.`
            : 'Vehicle ids, separated by commas. A Pitwall relay lists its vehicles automatically.'
        }
      />
      {/* A link's layout overrides the `signals` parameter. */}
      {!getFragmentParams().has('layout') && (
        <PatternsField
          label="Signals"
          value={signals}
          onChange={setSignals}
          warning={signalsWarning}
          hint="Optional. Names or wildcards, such as ecu_*, bcu_cell_[0-9]_temp"
        />
      )}
      <TextField
        label="Token"
        type="password"
        autoFocus={live.telemetry.getState().connection.state === 'refused'}
        autoComplete="off"
        maxLength={8192}
        value={token}
        onChange={setToken}
        hint={
          hasToken
            ? 'A token is saved for this server. Enter another to replace it.'
            : 'Only if the server requires one. It is sent only to this server.'
        }
      />
      <div className="row actions">
        <button type="submit" className="button primary">
          Connect
        </button>
      </div>
    </form>
  );
}
