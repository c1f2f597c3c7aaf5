"""Pictures of models, drawn without GL."""
