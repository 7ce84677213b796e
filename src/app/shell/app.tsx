import { useStore } from 'zustand';
import { useCommandKeys } from '../commands/use-commands';
import { Slot } from '../extension-api/slot';
import { useActiveSession } from '../session/session-manager';
import { useDialogs } from '../ui/dialog-store';
import { useDisplay, useIsKiosk } from '../ui/display-store';
import { ErrorBoundary } from '../ui/error-boundary';
import { OverflowMenu } from '../ui/overflow-menu';
import { useIsScreenSize } from '../ui/screen-size';
import { NotificationList } from './notification-list';
import './shell.css';

function Toolbar() {
  const isCompact = useIsScreenSize('compact');
  return (
    <header className="toolbar">
      <h1 className="brand">Pitwall</h1>
      <Slot name="toolbarStart" />
      <div className="toolbar-spacer" />
      <Slot name="toolbarStatus" />
      <div className="toolbar-end">
        <OverflowMenu label="More tools" isCollapsed={isCompact}>
          <Slot name="toolbarEnd" />
        </OverflowMenu>
        <Slot name="toolbarMenu" />
      </div>
    </header>
  );
}

function DialogHost() {
  const dialog = useStore(useDialogs(), (state) => state.dialog);
  return <ErrorBoundary name="The dialog">{dialog}</ErrorBoundary>;
}

/** Arranges the slots of the page. Features supply all of their content. */
export function App() {
  const { vehicleSelection, source } = useActiveSession();
  const hasVehicles = useStore(vehicleSelection, (state) => state.vehicles.length > 0);
  const isSidebarOpen = useStore(useDisplay(), (state) => state.isSidebarOpen);
  const isKiosk = useIsKiosk();
  useCommandKeys();
  return (
    <div className="app" data-sidebar-open={isSidebarOpen}>
      {isKiosk ? <Slot name="kioskBar" /> : <Toolbar />}
      <Slot name="banner" />
      <NotificationList />
      {!source.isLive && <Slot name="playbackBanner" />}
      <Slot name="background" />
      <div className="app-middle">
        {isSidebarOpen && hasVehicles && !isKiosk && <Slot name="sidebar" />}
        <main className="app-main">{hasVehicles ? <Slot name="page" /> : !isKiosk && <Slot name="welcome" />}</main>
      </div>
      <Slot name="drawer" />
      {hasVehicles && !isKiosk && <Slot name="footer" />}
      <DialogHost />
    </div>
  );
}
