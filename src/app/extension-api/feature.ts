import type { NotificationStore } from '../notifications/notification-store';
import type { FrameLoop } from '../rendering/frame-loop';
import type { SessionManager } from '../session/session-manager';
import type { UrlParams } from '../session/url-params';
import type { LiveSource } from '../sources/live/live-source';
import type { TeamClient } from '../storage/team-client';
import type { DialogStore } from '../ui/dialog-store';
import type { DisplayStore } from '../ui/display-store';
import { createServiceContext, type ServiceProvider } from '../ui/service-context';
import type { Workspace } from '../workspace/workspace';
import type { PanelDefinition } from './panel-definition';
import type { SlotContributions } from './slots';

/** The services that the composition root passes to each feature's `start`. Components use each service's hook. */
export interface AppServices {
  urlParams: UrlParams;
  sessions: SessionManager;
  liveSource: LiveSource;
  workspace: Workspace;
  notifications: NotificationStore;
  dialogs: DialogStore;
  display: DisplayStore;
  frameLoop: FrameLoop;
  extensions: ExtensionRegistry;
  /** Undefined unless a relay served the page. */
  team: TeamClient | undefined;
}

export interface Feature {
  id: string;
  panels?: readonly PanelDefinition[];
  slots?: SlotContributions;
  /**
   * Runs once, before the first subscription and the first render. A feature with state creates it here, and returns
   * the provider through which its components read it.
   */
  start?(services: AppServices): ServiceProvider | undefined;
}

export function defineFeature(feature: Feature): Feature {
  return feature;
}

/** The panels and slot components of all features, in the order of `features`. */
export class ExtensionRegistry {
  readonly panels: readonly PanelDefinition[];

  constructor(readonly features: readonly Feature[]) {
    this.panels = features.flatMap((feature) => feature.panels ?? []);
  }

  findPanel(kind: string): PanelDefinition | undefined {
    return this.panels.find(({ id }) => id === kind);
  }
}

export const [provideExtensions, useExtensions] = createServiceContext<ExtensionRegistry>('ExtensionRegistry');
