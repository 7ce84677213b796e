export interface SignalDescription {
  name: string;
  unit?: string;
  states?: [value: number, name: string][];
}

/** What a logger recorded about the laps on either side of a lap mark. */
export interface LapMarkDetails {
  /** The number of the lap that starts at the mark. */
  startedLap?: number;
  /** The time of the lap that ends at the mark, which is more exact than the marks' difference. */
  endedLapUs?: number;
}

/** Optional metadata that a publisher provides for a vehicle, such as units, which samples do not carry. */
export interface VehicleDescription {
  signals?: SignalDescription[];
  /** The car timestamps at which laps end, as recorded by a logger's lap beacon. */
  lapMarksUs?: number[];
  /** One entry for each of `lapMarksUs`. */
  lapMarkDetails?: LapMarkDetails[];
  /** The name of a built-in layout for this vehicle, such as `demo`. */
  layout?: string;
}

/** A signal that the server has received recently. */
export interface CatalogueSignal {
  name: string;
  value: number;
  rateHz: number;
  /** The age of the newest sample when the catalogue was generated, on the ingest clock. */
  ageUs: number;
}

export interface CatalogueVehicle {
  id: string;
  signals: CatalogueSignal[];
  description?: VehicleDescription;
}

/** The relay's response to `GET /live/catalogue`. Mapache has no such endpoint. */
export interface Catalogue {
  vehicles: CatalogueVehicle[];
}
