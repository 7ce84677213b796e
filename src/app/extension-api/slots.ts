import type { ComponentType, RefObject } from 'react';
import type { GeoPosition } from '../../analysis/definitions';
import type { Span } from '../../time/span';
import type { Trace } from '../rendering/traces/traces';
import type { Session } from '../session/session';
import type { OpenMode } from '../session/session-manager';
import type { Panel } from '../workspace/schema';
import type { SessionListProps } from './session-entry';

/** A point in CSS pixels. */
export interface PixelPoint {
  x: number;
  y: number;
}

/** Lets an overlay convert between the pixels of a track map and positions on the track. */
export interface MapProjection {
  /** Undefined until the map has been drawn. It is replaced when the map's scale or size changes. */
  readonly viewport:
    | { size: { widthPx: number; heightPx: number; remPx: number }; toPoint(position: GeoPosition): PixelPoint }
    | undefined;
  getPositionAtPointer(pointer: { clientX: number; clientY: number }): GeoPosition | undefined;
  /** When the vehicle passed nearest to `pointer`, on the shared axis. */
  findTimeAtPointer(pointer: { clientX: number; clientY: number }, span: Span): number | undefined;
}

export interface MapOverlayProps {
  /** The position signals of the map's first vehicle. */
  latitude: Trace;
  longitude: Trace;
  projection: RefObject<MapProjection | null>;
}

export interface TableExportProps {
  table: 'laps' | 'alarms' | 'markers';
  /** Defaults to the active session. */
  session?: Session;
  /** Defaults to all followed vehicles. */
  vehicles?: Panel['vehicles'];
}

type NoProps = Record<never, never>;

/** The locations where features add components, each with the props that those components receive. */
export interface SlotProps {
  /** Always mounted. For components that only register commands or listeners, or that position themselves. */
  background: NoProps;
  toolbarStart: NoProps;
  toolbarStatus: NoProps;
  /** Buttons. On a compact screen they move into an overflow menu. */
  toolbarEnd: NoProps;
  /** The last button of the toolbar, which is visible at every size. */
  toolbarMenu: NoProps;
  /** Replaces the toolbar in kiosk mode. */
  kioskBar: NoProps;
  kioskStatus: NoProps;
  /** Full-width rows above the notifications. */
  banner: NoProps;
  /** Full-width rows below the notifications, while the active session is not live. */
  playbackBanner: NoProps;
  /** In the bar of a session that is not live, after its name. */
  playbackStatus: NoProps;
  sidebar: NoProps;
  /** The main area, while at least one vehicle is followed. */
  page: NoProps;
  /** The main area, while no vehicle is followed. */
  welcome: NoProps;
  /** At the top of the welcome page, if the server is a relay. */
  relayWelcome: NoProps;
  welcomeFooter: NoProps;
  /** Buttons on an empty page, while no signal is known. */
  emptyPageActions: NoProps;
  /** Full-width areas below the page. */
  drawer: NoProps;
  footer: NoProps;
  /** Buttons. On a narrow screen they move into an overflow menu. */
  footerTools: NoProps;
  /** These two replace the footer's live controls while the active session is not live. */
  playbackButtons: NoProps;
  playbackPosition: NoProps;
  /** Buttons that open a file, for dialogs that offer that action. */
  openFileActions: { mode?: OpenMode | undefined };
  /** Below the list of runs, recordings and logs. A component adds its entries to that list, and renders its settings. */
  sessionList: SessionListProps;
  /** Buttons that save a table of results, below that table in a dialog. */
  tableExport: TableExportProps;
  panelOverlay: { panel: Panel };
  panelActions: { panel: Panel };
  mapOverlay: MapOverlayProps;
}

export type SlotName = keyof SlotProps;

export type SlotContributions = { [Name in SlotName]?: ComponentType<SlotProps[Name]> };
