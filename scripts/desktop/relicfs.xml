<?xml version="1.0" encoding="UTF-8"?>
<!-- By content, as relicfs itself goes: some files named .LBX are videos. -->
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-simtex-lbx">
    <comment>SimTex LBX archive</comment>
    <generic-icon name="package-x-generic"/>
    <magic priority="60">
      <match type="string" offset="2" value="\xad\xfe\x00\x00"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-disciples-mqdb">
    <comment>Disciples MQDB archive</comment>
    <generic-icon name="package-x-generic"/>
    <magic priority="60">
      <match type="string" offset="0" value="MQDB"/>
    </magic>
    <!-- Microsoft Works claims this name too, and only a tie makes a desktop look inside. -->
    <glob pattern="*.wdb"/>
  </mime-type>
  <mime-type type="application/x-windthunder-package">
    <comment>WindThunder package</comment>
    <generic-icon name="package-x-generic"/>
    <magic priority="60">
      <match type="string" offset="0" value="WT_Package_File"/>
      <match type="string" offset="0" value="WT Package File"/>
    </magic>
  </mime-type>
  <mime-type type="application/x-ealib">
    <comment>Electronic Arts EALIB archive</comment>
    <generic-icon name="package-x-generic"/>
    <magic priority="60">
      <match type="string" offset="0" value="EALIB"/>
    </magic>
  </mime-type>
</mime-info>
