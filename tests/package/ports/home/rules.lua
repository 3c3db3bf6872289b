return { pace = 1 }
