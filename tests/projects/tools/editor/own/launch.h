int launch();
