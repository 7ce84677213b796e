import { useEffect } from 'react';
import { useStore } from 'zustand';
import type { WallAssignment } from '../../../protocol/walls';
import { useLiveSession } from '../../session/session-manager';
import { useWorkspace } from '../../workspace/workspace';

/** Shows the assigned page and vehicle, and the wall's own again once they are no longer assigned. */
export function useAssignment({ pageId, vehicle }: WallAssignment): void {
  const workspace = useWorkspace();
  const { vehicleSelection } = useLiveSession();
  // The layout and the list of vehicles may arrive after the assignment.
  const hasPage = useStore(workspace, ({ layout }) => layout.pages.some(({ id }) => id === pageId));
  const hasVehicles = useStore(vehicleSelection, ({ vehicles }) => vehicles.length > 0);
  useEffect(() => {
    if (!hasPage || pageId === undefined) return;
    const ownPageId = workspace.getState().pageId;
    workspace.setState({ pageId });
    return () => workspace.setState({ pageId: ownPageId });
  }, [workspace, pageId, hasPage]);
  useEffect(() => {
    if (!hasVehicles || vehicle === undefined) return;
    const { vehicles, selected } = vehicleSelection.getState();
    const isFollowed = vehicles.includes(vehicle);
    vehicleSelection.setState({ selected: vehicle, ...(!isFollowed && { vehicles: [vehicle] }) });
    return () => vehicleSelection.setState({ selected, ...(!isFollowed && { vehicles }) });
  }, [vehicleSelection, vehicle, hasVehicles]);
}
