import { useStore } from 'zustand';
import { useTeam } from '../../storage/use-team';
import './team.css';

export default function WallStatus() {
  const isOffline = useStore(useTeam()!.status, ({ connection }) => connection === 'offline');
  return isOffline && <span className="team-warning">Team offline</span>;
}
