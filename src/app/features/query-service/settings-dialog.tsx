import { type FormEvent, useState } from 'react';
import { useStore } from 'zustand';
import { findTokenError } from '../../../client/token';
import { useLiveSession } from '../../session/session-manager';
import { getFragmentParams, parseServerUrl, useUrlParams } from '../../session/url-params';
import { useLiveSource } from '../../sources/live/live-source';
import { QUERY_SERVICE_LABELS } from '../../sources/live/query-service-labels';
import { getHistoryTokenStorage, HISTORY_TOKEN_PARAM } from '../../sources/live/token';
import { useDialogs } from '../../ui/dialog-store';
import { TextField } from '../../ui/fields';
import { Modal } from '../../ui/modal';

/** Sets the address and the token of Mapache's query service. A new address reloads the page. */
export default function SettingsDialog() {
  const urlParams = useUrlParams();
  const source = useLiveSource();
  const dialogs = useDialogs();
  const status = useStore(useLiveSession().telemetry, ({ connection }) => connection.queryService);
  const [addressText, setAddressText] = useState(urlParams.history ?? '');
  const [tokenText, setTokenText] = useState('');
  const pageUrl = new URL(location.href);
  const isDefaultAddress = addressText.trim() === '';
  const address = isDefaultAddress ? urlParams.server : parseServerUrl(addressText, pageUrl);
  // A value that is copied from a header or from local storage may have a prefix or quotes.
  const token = tokenText.trim().replace(/^Bearer |^"|"$/g, '');
  const isTokenValid = !findTokenError(token);

  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    if (address === undefined || !isTokenValid) return;
    if ((isDefaultAddress ? undefined : address) !== urlParams.history) {
      if (isDefaultAddress) pageUrl.searchParams.delete('history');
      else pageUrl.searchParams.set('history', address);
      const fragment = getFragmentParams();
      if (token) fragment.set(HISTORY_TOKEN_PARAM, token);
      pageUrl.hash = fragment.toString();
      history.replaceState(null, '', pageUrl);
      return location.reload();
    }
    if (token) {
      getHistoryTokenStorage(address).write(token);
      void source.setHistoryToken(token);
    }
    dialogs.close();
  };

  return (
    <Modal title="Mapache history" onClose={dialogs.close}>
      <form className="form" onSubmit={handleSubmit}>
        <p>Pitwall fills long outages and older history from Mapache's database, through its query service.</p>
        {status && (
          <p className="hint" role="status">
            {QUERY_SERVICE_LABELS[status.state]}
            {status.detail && ` (${status.detail})`}
          </p>
        )}
        <TextField
          label="Query service address"
          value={addressText}
          onChange={setAddressText}
          hint="Such as https://telemetry.example/api. Leave it empty if it is the server's address."
          error={address === undefined ? 'Enter an http or https address.' : undefined}
        />
        <TextField
          label="Token"
          type="password"
          autoFocus={status?.state === 'unauthorized'}
          autoComplete="off"
          maxLength={8192}
          value={tokenText}
          onChange={setTokenText}
          hint="Sign in to Mapache's dashboard, and copy sentinel_access_token from its local storage. It is sent only to this address."
          error={isTokenValid ? undefined : 'A token has no spaces or accented letters. Copy it again.'}
        />
        <div className="row actions">
          <button type="submit" className="button primary">
            Connect
          </button>
        </div>
      </form>
    </Modal>
  );
}
