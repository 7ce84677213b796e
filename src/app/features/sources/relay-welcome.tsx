import { SourcesView } from './sources-view';

export default function RelayWelcome() {
  return <SourcesView isWelcome />;
}
