import { RadioTower } from 'lucide-react';
import { useCommands } from '../../commands/use-commands';
import { IconButton } from '../../ui/icon-button';
import { useOpenSources } from './use-open-sources';

export default function SourcesButton() {
  const openSources = useOpenSources();
  useCommands([{ id: 'sources', label: 'Sources', group: 'Connection', run: openSources }]);
  return <IconButton icon={RadioTower} label="Sources" onClick={openSources} />;
}
