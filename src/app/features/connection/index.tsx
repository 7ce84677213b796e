import { Plug } from 'lucide-react';
import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { getFragmentParams } from '../../session/url-params';
import { useDialogs } from '../../ui/dialog-store';
import { IconButton } from '../../ui/icon-button';
import { ConnectionError } from './connection-error';
import { ConnectionIndicator } from './connection-status';
import { ConnectDialog } from './lazy-dialogs';
import { Welcome } from './welcome';

function useOpenConnectDialog(): () => void {
  const dialogs = useDialogs();
  return () => dialogs.open(<ConnectDialog />);
}

function ConnectionButton() {
  const openConnectDialog = useOpenConnectDialog();
  useCommands([{ id: 'connect', label: 'Change the connection', group: 'Connection', run: openConnectDialog }]);
  return <IconButton icon={Plug} label="Connection" onClick={openConnectDialog} />;
}

function ChangeConnectionButton() {
  return (
    <button type="button" className="button" onClick={useOpenConnectDialog()}>
      Change the connection
    </button>
  );
}

export const connectionFeature = defineFeature({
  id: 'connection',
  slots: {
    toolbarStatus: ConnectionIndicator,
    toolbarEnd: ConnectionButton,
    kioskStatus: ConnectionIndicator,
    banner: ConnectionError,
    welcome: Welcome,
    emptyPageActions: ChangeConnectionButton,
  },
  start() {
    // The browser does not reload for a URL that differs only in its fragment, and the token is read on load.
    window.addEventListener('hashchange', () => getFragmentParams().has('token') && location.reload());
  },
});
