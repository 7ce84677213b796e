import { useEffect, useState } from 'react';
import { useStore } from 'zustand';
import { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import { createErrorLogger } from '../../../util/errors';
import { useLiveSession } from '../../session/session-manager';
import { useUrlParams } from '../../session/url-params';
import { useLiveSource } from '../../sources/live/live-source';

/** Returns a client of the server's history, once the server has said that it is a relay that keeps one. */
export function useRelayHistory(): RelayHistoryClient | undefined {
  const { server } = useUrlParams();
  const { token } = useLiveSource();
  const isRelay = useStore(useLiveSession().telemetry, (state) => state.hasCatalogue);
  const [relay, setRelay] = useState<RelayHistoryClient>();
  useEffect(() => {
    if (!isRelay) return;
    const client = new RelayHistoryClient({ baseUrl: server, token });
    client
      .fetchStatus()
      .then(
        (status) => status && status.storage !== 'none' && setRelay(client),
        createErrorLogger('fetch the status of history'),
      );
  }, [isRelay, server, token]);
  return relay;
}
