"""The measurements. Each public function yields figures."""
