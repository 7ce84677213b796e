/** Reports this wall to the relay, and receives the page, car and rotation that a laptop has chosen for it. */
import { useEffect, useEffectEvent, useState } from 'react';
import * as v from 'valibot';
import {
  MAX_WALL_NAME_LENGTH,
  MAX_WALL_VEHICLE_COUNT,
  WALL_SOCKET_PATH,
  type WallAssignment,
  type WallServerMessage,
  type WallStatus,
} from '../../../protocol/walls';
import { SECOND_US } from '../../../time/units';
import { isEqual } from '../../../util/equality';
import { createId } from '../../../util/random-id';
import { useNotifications } from '../../notifications/notification-store';
import { useLiveSession } from '../../session/session-manager';
import { useUrlParams } from '../../session/url-params';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { StorageItem } from '../../storage/storage-item';
import { openTeamSocket } from '../../storage/team-socket';
import { useTeam } from '../../storage/use-team';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';

const NOTIFICATION_ID = 'wall-connection';

/** A wall with no name in its address is identified by its browser, so that it keeps its assignment after a restart. */
function loadIdentity(wallName: string | undefined): Pick<WallStatus, 'id' | 'name'> {
  const name = wallName?.slice(0, MAX_WALL_NAME_LENGTH);
  if (name) return { id: `name ${name}`, name };
  const storedId = new StorageItem('pitwall.wall-id.v1', v.pipe(v.string(), v.nonEmpty(), v.maxLength(64)));
  const id = storedId.read() ?? createId();
  storedId.write(id);
  return { id, name: `Wall ${id.slice(-4).toUpperCase()}` };
}

interface WallState {
  /** Undefined unless a relay served the page. */
  name: string | undefined;
  assignment: WallAssignment;
  /** 0 if the page does not change. */
  rotateS: number;
}

export function useWallConnection(): WallState {
  const team = useTeam();
  const workspace = useWorkspace();
  const notifications = useNotifications();
  const { wallName, rotateUs = 0 } = useUrlParams();
  const { telemetry, vehicleSelection } = useLiveSession();
  const [identity] = useState(() => team && loadIdentity(wallName));
  const [assignment, setAssignment] = useState<WallAssignment>({});
  const rotateS = assignment.rotateS ?? rotateUs / SECOND_US;
  const getStatus = useEffectEvent((): WallStatus => {
    const selection = vehicleSelection.getState();
    const { pages } = workspace.getState().layout;
    const vehicles = new Set([...selection.vehicles, ...telemetry.getState().catalogues.keys()]);
    return {
      ...identity!,
      pages: pages.flatMap(({ id, name, isTemporary }) =>
        isTemporary ? [] : { id, name: name.slice(0, MAX_WALL_NAME_LENGTH) },
      ),
      pageId: getCurrentPage(workspace.getState()).id,
      vehicles: [...vehicles].slice(0, MAX_WALL_VEHICLE_COUNT),
      vehicle: getSelectedVehicle(selection),
      rotateS,
    };
  });
  useEffect(() => {
    if (!team) return;
    let sentStatus: WallStatus | undefined;
    const getUrl = () => team.getUrl(WALL_SOCKET_PATH).href.replace(/^http/, 'ws');
    const socket = openTeamSocket<WallServerMessage, WallStatus>(getUrl, {
      onClose() {
        sentStatus = undefined;
      },
      onMessage(message) {
        if (message.type === 'refusal') {
          const text = `This wall can't be controlled from a laptop: ${message.error}.`;
          return notifications.show({ id: NOTIFICATION_ID, text, isCollapsed: true });
        }
        const received = message.assignment;
        if (received) setAssignment((current) => (isEqual(current, received) ? current : received));
        if (!sentStatus) notifications.dismiss(NOTIFICATION_ID);
        const status = getStatus();
        if (!isEqual(status, sentStatus)) socket.send(status);
        sentStatus = status;
      },
    });
    return socket.close;
  }, [team, notifications]);
  return { name: assignment.name || identity?.name, assignment, rotateS };
}
