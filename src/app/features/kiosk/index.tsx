import { useCommands } from '../../commands/use-commands';
import { defineFeature } from '../../extension-api/feature';
import { useDisplay, useIsKiosk } from '../../ui/display-store';
import { ErrorBoundary } from '../../ui/error-boundary';
import { lazy } from '../../ui/lazy';

const LazyKioskBar = lazy(() => import('./kiosk-bar'));

/** Returns the function that enters or leaves kiosk mode. It updates the URL, so that a reload keeps the mode. */
function useToggleKiosk(): () => void {
  const display = useDisplay();
  return () => {
    const isKiosk = !display.getState().isKiosk;
    const url = new URL(location.href);
    if (isKiosk) url.searchParams.set('kiosk', '');
    else url.searchParams.delete('kiosk');
    history.replaceState(null, '', url);
    display.setState({ isKiosk });
  };
}

function KioskCommands() {
  const label = useIsKiosk() ? 'Leave the wall' : 'Show as a wall';
  useCommands([{ id: 'kiosk', label, group: 'View', keys: ['Shift+w'], run: useToggleKiosk() }]);
  return null;
}

function KioskBarBoundary() {
  return (
    <ErrorBoundary name="The wall's bar">
      <LazyKioskBar onExit={useToggleKiosk()} />
    </ErrorBoundary>
  );
}

export const kioskFeature = defineFeature({
  id: 'kiosk',
  slots: { background: KioskCommands, kioskBar: KioskBarBoundary },
});
