import { useStore } from 'zustand';
import { Slot } from '../../extension-api/slot';
import { useActiveSession } from '../../session/session-manager';
import { ConnectForm } from './connect-form';
import './welcome.css';

/** Fills the page while no vehicle is followed. */
export function Welcome() {
  const hasCatalogue = useStore(useActiveSession().telemetry, (state) => state.hasCatalogue);
  return (
    <div className="welcome" data-wide={hasCatalogue}>
      <h2>{hasCatalogue ? 'Waiting for a car' : 'Connect to a car'}</h2>
      {hasCatalogue ? (
        <>
          <Slot name="relayWelcome" />
          <h3>Or connect to another server</h3>
        </>
      ) : (
        <p className="hint">Name a Mapache server or a Pitwall relay, and the vehicles to follow.</p>
      )}
      <ConnectForm />
      <Slot name="welcomeFooter" />
    </div>
  );
}
