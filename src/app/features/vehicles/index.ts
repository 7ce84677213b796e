import { defineFeature } from '../../extension-api/feature';
import { VehiclePicker } from './vehicle-picker';

export const vehiclesFeature = defineFeature({ id: 'vehicles', slots: { toolbarStart: VehiclePicker } });
