load_from:
  - python_module:
      module_name: ov_assets.definitions
      location_name: ov
