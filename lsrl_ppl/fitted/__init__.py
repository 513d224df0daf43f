"""What a user holds: how an HMM, a run and induced roles are made, predict and are saved."""
