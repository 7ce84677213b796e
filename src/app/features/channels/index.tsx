import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useDialogs } from '../../ui/dialog-store';
import { lazy } from '../../ui/lazy';

const ChannelsDialog = lazy(() => import('./channels-dialog'));
const SetupDialog = lazy(() => import('./setup-dialog'));

function ChannelCommands() {
  const dialogs = useDialogs();
  useCommands([
    { id: 'channels', label: 'Math channels', group: 'Signals', run: () => dialogs.open(<ChannelsDialog />) },
    { id: 'setup', label: 'Run set-up', group: 'Signals', run: () => dialogs.open(<SetupDialog />) },
  ]);
  return null;
}

export const channelsFeature = defineFeature({ id: 'channels', slots: { background: ChannelCommands } });
