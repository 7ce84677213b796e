import { useStore } from 'zustand';
import { useCommands } from '../../commands/use-commands';
import { useActiveSession } from '../../session/session-manager';
import { formatClockSummary, getRunningClocks } from '../../session/vehicle-clocks';
import { getSelectedVehicle } from '../../session/vehicle-selection';
import { useIsScreenSize } from '../../ui/screen-size';
import './vehicle-picker.css';

const MAX_VEHICLE_BUTTONS = 3;

/** Shows how the vehicle's clocks differ from the server's. Charts are already corrected for that. */
function ClockOffset({ vehicleId }: { vehicleId: string | undefined }) {
  const text = useStore(useActiveSession().telemetry, ({ vehicles }) => {
    const vehicle = vehicles.get(vehicleId ?? '');
    return vehicle ? formatClockSummary(getRunningClocks(vehicle).map(({ segment }) => segment)) : '';
  });
  return (
    text && (
      <span
        className="hint clock-offset"
        title="The car's clock against the server's. An uptime clock counts from power-on. Charts show the time of day, and exports keep the car's own timestamps."
      >
        {text}
      </span>
    )
  );
}

/** Selects the vehicle shown by the signal browser and by panels whose `vehicles` setting is `'chosen'`. */
export function VehiclePicker() {
  const { vehicleSelection } = useActiveSession();
  const state = useStore(vehicleSelection);
  const { vehicles } = state;
  const selectedId = getSelectedVehicle(state);
  const maxButtonCount = useIsScreenSize('narrow') ? 1 : MAX_VEHICLE_BUTTONS;
  const selectVehicle = (vehicle: string | undefined) => vehicleSelection.setState({ selected: vehicle });
  useCommands([
    {
      id: 'next-vehicle',
      label: 'Next vehicle',
      group: 'View',
      keys: ['v'],
      run: () => selectVehicle(vehicles[(vehicles.indexOf(selectedId ?? '') + 1) % vehicles.length]),
    },
  ]);
  return (
    <fieldset className="toolbar-group vehicle-picker" aria-label="Vehicle">
      {vehicles.length > maxButtonCount ? (
        <select
          className="input"
          aria-label="Vehicle"
          value={selectedId}
          onChange={(event) => selectVehicle(event.target.value)}
        >
          {vehicles.map((id) => (
            <option key={id}>{id}</option>
          ))}
        </select>
      ) : (
        vehicles.map((id) => (
          <button
            key={id}
            type="button"
            className="button quiet"
            title={id}
            aria-pressed={id === selectedId}
            onClick={() => selectVehicle(id)}
          >
            <span>{id}</span>
          </button>
        ))
      )}
      <ClockOffset vehicleId={selectedId} />
    </fieldset>
  );
}
