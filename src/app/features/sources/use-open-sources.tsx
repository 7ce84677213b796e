import { useDialogs } from '../../ui/dialog-store';
import { lazy } from '../../ui/lazy';

const SourcesDialog = lazy(() => import('./sources-dialog'));

export function useOpenSources(): () => void {
  const dialogs = useDialogs();
  return () => dialogs.open(<SourcesDialog />);
}
