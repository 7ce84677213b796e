/** The layout's schema is in `team/`, because the relay validates the team's layout with it. */
export * from '../../team/layout-schema';
